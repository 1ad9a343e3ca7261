# Stands in for the compose file's SeaweedFS where no registry can be reached.
# The build's context is a folder with the program `weed`.
FROM python:3.11-slim
RUN apt-get update && apt-get install --yes --no-install-recommends wget
COPY weed /usr/local/bin/
ENTRYPOINT ["weed"]
