# Stands in for the compose file's PostgreSQL where no registry can be reached.
FROM python:3.11-slim
RUN apt-get update && apt-get install --yes --no-install-recommends postgresql wget \
    && ln -s /usr/lib/postgresql/*/bin/initdb /usr/lib/postgresql/*/bin/postgres /usr/local/bin
USER postgres
ENV PGDATA=/var/lib/postgresql/data
CMD [ -d $PGDATA ] || { printenv POSTGRES_PASSWORD >/tmp/password \
        && initdb --username=$POSTGRES_USER --pwfile=/tmp/password --auth=scram-sha-256 \
        && echo "host all all all scram-sha-256" >>$PGDATA/pg_hba.conf \
        && echo "CREATE DATABASE $POSTGRES_USER" | postgres --single postgres; } \
    && exec postgres -h '*'
