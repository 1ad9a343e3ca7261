# One export behind a Service. The model is in the image, so a new model is a new image and a rollout.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: oos-serve-light
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: oos-serve-light}
  template:
    metadata:
      labels: {app.kubernetes.io/name: oos-serve-light}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: serve
          image: oos-serve-light
          args: [--threads=1]
          env:
            - name: OOS_SEARCH_TOKEN
              valueFrom:
                secretKeyRef: {name: oos-serve, key: OOS_SEARCH_TOKEN}
          ports:
            - {name: http, containerPort: 8000}
          readinessProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 2
          # Keeps answering while the Service learns that the pod is going.
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          # Enough for either MiniLM, tuned or not. Add 1 GiB for each further embedder.
          resources:
            requests: {cpu: 1, memory: 768Mi}
            limits: {cpu: 1, memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: oos-serve-light
spec:
  selector: {app.kubernetes.io/name: oos-serve-light}
  ports:
    - {name: http, port: 8000, targetPort: http}
