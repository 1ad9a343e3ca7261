apiVersion: v1
kind: ConfigMap
metadata:
  name: oos-search
data:
  OOS_DATA: /app/examples/bike_share.csv # Or an s3:// URL.
  OOS_NAME: bike_share
  OOS_PRESET: balanced
  OOS_CONFIG: "" # The path or URL of more settings, such as `require-far: 0.1`.
  OOS_WORKERS: "16" # The RayJob's trials at once. A Job runs one for each of its CPUs.
  # Where the endpoint's logs and the review queues lie, such as s3://bucket/bike_share. Every pod
  # must reach it. While it is empty, nothing is logged or reviewed.
  OOS_TRAFFIC: ""
  OOS_WORKSPACE: /workspace # Where the volume is mounted.
  MLFLOW_TRACKING_URI: http://mlflow:5000
