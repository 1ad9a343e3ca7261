apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [serve.yaml]
images:
  - {name: oos-serve-light, newName: oos-serve-light, newTag: "1"} # One tag for each export.
