apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
images:
  - name: oos-search
    newName: oos-search # Where you pushed it.
    newTag: 0.1.0
