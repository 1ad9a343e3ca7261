# Serves one export, with no torch. README.md says how to build it.
FROM python:3.11-slim

WORKDIR /app
COPY constraints.txt ./
COPY trainers trainers
RUN pip install --no-cache-dir -c constraints.txt "./trainers[serve]" && rm -r trainers

# The folder that `oos-search export` wrote, given as --build-context model=DIR.
COPY --from=model . /model
RUN chmod -R a+rX /model

USER 10001:10001
EXPOSE 8000
ENTRYPOINT ["oos-serve", "/model", "--host=0.0.0.0"]
