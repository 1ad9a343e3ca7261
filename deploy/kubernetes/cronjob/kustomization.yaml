apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [cronjob.yaml, ../job]
replacements:
  - source: {kind: Job, fieldPath: spec}
    targets:
      - select: {kind: CronJob}
        fieldPaths: [spec.jobTemplate.spec]
patches:
  - path: loop.yaml
    target: {kind: Job}
  # The Job only lends its spec: this keeps it out of the output.
  - patch: |
      apiVersion: batch/v1
      kind: Job
      metadata:
        name: oos-search
        annotations: {config.kubernetes.io/local-config: "true"}
