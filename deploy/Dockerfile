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

# The libraries have a layer of their own, which a change to the code leaves alone.
COPY pyproject.toml ./
RUN python -c 'import tomllib; project = tomllib.load(open("pyproject.toml", "rb"))["project"]; \
extras = project["optional-dependencies"]; \
print(*project["dependencies"], *extras["s3"], *extras["server"], sep="\n")' \
    > requirements.txt && pip install --no-cache-dir -c constraints.txt -r requirements.txt

COPY . .
RUN pip install --no-cache-dir --no-deps .

# MORE_EMBEDDERS adds to the presets' embedders, each as NAME or NAME@COMMIT.
# The two conversions of a tuned embedder have the same table of tokens, which is stored once.
ARG MORE_EMBEDDERS=""
ENV HF_HOME=/opt/huggingface XDG_CACHE_HOME=/opt/cache
RUN python deploy/fetch_embedders.py $MORE_EMBEDDERS \
    && chmod -R a+rX "$HF_HOME" "$XDG_CACHE_HOME" \
    && hardlink --ignore-time --minimum-size 1M "$XDG_CACHE_HOME"

# GKE mounts the GPU's driver here.
ENV PATH=$PATH:/usr/local/nvidia/bin LD_LIBRARY_PATH=/usr/local/nvidia/lib:/usr/local/nvidia/lib64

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
