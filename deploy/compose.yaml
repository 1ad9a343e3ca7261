# A Ray cluster and a tracking server on one machine. README.md lists the secrets.
name: oos-search

x-image: &image
  image: oos-search:0.1.0
  pull_policy: never
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-ray-token: &ray-token
  RAY_AUTH_MODE: token
  RAY_AUTH_TOKEN: ${RAY_AUTH_TOKEN:?}

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: oos-search
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?}

x-patience: &patience
  interval: 10s
  timeout: 5s
  start_period: 2m

services:
  head:
    <<: *image
    # With no CPUs to offer, the head runs the controller and no trial.
    # Ray's object store must fit in shm_size.
    command: >-
      ray start --head --block --num-cpus=0 --dashboard-host=0.0.0.0
      --object-store-memory=1000000000
    environment:
      <<: *ray-token
      MLFLOW_TRACKING_URI: http://mlflow:5000
      MLFLOW_TRACKING_USERNAME: admin
      MLFLOW_TRACKING_PASSWORD: ${MLFLOW_ADMIN_PASSWORD:?}
    ports: ["127.0.0.1:8265:8265"]
    volumes: ["workspace:/workspace"]
    mem_limit: 8g
    shm_size: 1g
    healthcheck:
      <<: *patience
      test: wget -q -O /dev/null http://127.0.0.1:8265/api/gcs_healthz
    depends_on:
      mlflow: {condition: service_healthy}

  worker:
    <<: *image
    command: ray start --address=head:6379 --block --num-cpus=2 --object-store-memory=1000000000
    environment: *ray-token
    scale: 2
    mem_limit: 9g # 4 GB for each of two processes, and the object store.
    shm_size: 1g
    depends_on:
      head: {condition: service_healthy}

  mlflow:
    <<: *image
    command: /app/mlflow/start-server
    environment:
      <<: *s3-keys
      DATABASE_URI: postgresql://mlflow:${POSTGRES_PASSWORD:?}@postgres/mlflow
      ARTIFACTS_URI: s3://mlflow/artifacts
      MLFLOW_S3_ENDPOINT_URL: http://objects:8333
      ALLOWED_HOSTS: mlflow:5000,localhost:5000,127.0.0.1:5000
      ADMIN_PASSWORD: ${MLFLOW_ADMIN_PASSWORD:?}
      MLFLOW_FLASK_SERVER_SECRET_KEY: ${MLFLOW_SECRET_KEY:?}
      SERVER_HOST: 0.0.0.0
    ports: ["127.0.0.1:5000:5000"]
    healthcheck:
      <<: *patience
      test: wget -q -O /dev/null http://127.0.0.1:5000/health
    depends_on:
      postgres: {condition: service_healthy}
      bucket: {condition: service_completed_successfully}

  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: mlflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      <<: *patience
      # Over TCP, as the server that first fills the volume answers on the socket.
      test: pg_isready --host 127.0.0.1 --username mlflow

  objects:
    image: &seaweedfs chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # Only the S3 gateway asks for keys, so the rest listens on the container's loopback.
    command: >-
      server -dir=/data -ip=127.0.0.1 -ip.bind=127.0.0.1 -s3 -s3.ip.bind=0.0.0.0
      -volume.max=0 -master.volumePreallocate=false -master.telemetry=false
    environment: *s3-keys
    volumes: ["objects:/data"]
    healthcheck:
      <<: *patience
      test: wget -q -O /dev/null http://127.0.0.1:8333/healthz

  bucket:
    image: *seaweedfs
    network_mode: service:objects
    entrypoint:
      - sh
      - -c
      - echo s3.bucket.create -name mlflow | weed shell -master=127.0.0.1:9333
    depends_on:
      objects: {condition: service_healthy}

volumes:
  workspace:
  postgres:
  objects:
