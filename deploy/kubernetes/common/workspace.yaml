apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: oos-search-workspace
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 20Gi}
