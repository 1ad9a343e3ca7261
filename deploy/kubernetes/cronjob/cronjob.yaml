apiVersion: batch/v1
kind: CronJob
metadata:
  name: oos-search-nightly
spec:
  schedule: "0 2 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 3600
  jobTemplate:
    spec: {} # kustomization.yaml puts the Job's here.
