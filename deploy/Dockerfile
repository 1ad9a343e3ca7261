# One image for searches, Ray's nodes and the MLflow server. README.md says how to build it.
FROM python:3.11-slim

# KubeRay's probes call wget through bash. tini passes signals on and reaps Ray's orphans.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bash tini wget \
    && rm -rf /var/lib/apt/lists/*

# Unless it finds this file in its home, Ray asks cloud metadata addresses where it runs.
RUN useradd --uid 10001 --user-group --create-home oos \
    && echo '{}' > /home/oos/ray_bootstrap_config.yaml \
    && install --directory --owner oos --group oos /workspace

WORKDIR /app
COPY constraints.txt ./

# The torch of pip's usual index is the CUDA one.
ARG VARIANT=cpu
ARG TORCH_CPU_INDEX
RUN case "$VARIANT" in \
        cpu) pip install --no-cache-dir -c constraints.txt --no-deps torch \
            --index-url "${TORCH_CPU_INDEX:?must name an index of CPU wheels for torch}" ;; \
        cuda) pip install --no-cache-dir -c constraints.txt torch ;; \
        *) echo "VARIANT must be cpu or cuda." >&2; exit 2 ;; \
    esac

COPY . .
RUN pip install --no-cache-dir -c constraints.txt ".[s3,server]"

# The presets' embedders, converted to ONNX, and those that are tuned again to take an adapter.
# MORE_EMBEDDERS adds others, each as NAME or NAME@COMMIT.
ARG MORE_EMBEDDERS=""
ENV HF_HOME=/opt/huggingface XDG_CACHE_HOME=/opt/cache
RUN python -c 'import sys; \
from oos_search.settings.presets import PRESETS; \
from oos_trainers.features.embedding import open_embedder; \
from oos_trainers.features.encoder import Encoder; \
lists = [each for p in PRESETS.values() for each in (p.english_embedders, p.other_embedders)]; \
opened = lambda names: (open_embedder(*name.split("@")) for name in {*names, *sys.argv[1:]}); \
all(opened(name for each in lists for name in each)); \
all(Encoder(e.source, e.revision).opened for e in opened(each[0] for each in lists) if e.is_tunable)' \
    $MORE_EMBEDDERS \
    && chmod -R a+rX "$HF_HOME" "$XDG_CACHE_HOME"

# What is written goes to /tmp, as the root file system is read-only in Kubernetes.
# A Ray head posts one report even with usage stats off, unless it has nowhere to post it.
ENV HF_HUB_OFFLINE=1 \
    MPLCONFIGDIR=/tmp/matplotlib \
    XDG_CONFIG_HOME=/tmp/config \
    MLFLOW_DISABLE_TELEMETRY=true \
    RAY_USAGE_STATS_ENABLED=0 \
    RAY_USAGE_STATS_REPORT_URL=""

USER 10001:10001
WORKDIR /workspace
ENTRYPOINT ["tini", "--"]
CMD ["oos-search", "--help"]
