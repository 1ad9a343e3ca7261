# Applied apart from the searches, so that deleting one never deletes the workspace.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [settings.yaml, workspace.yaml]
