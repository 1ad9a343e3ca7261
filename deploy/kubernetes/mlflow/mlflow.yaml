# The tracking server. Its state is in a PostgreSQL database and a bucket that you provide.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mlflow
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: mlflow}
  template:
    metadata:
      labels: {app.kubernetes.io/name: mlflow}
    spec:
      automountServiceAccountToken: false
      # The Service would set MLFLOW_PORT, which MLflow reads as its own.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: mlflow
          image: oos-search
          args: [/app/mlflow/start-server]
          envFrom:
            - secretRef: {name: mlflow}
          env:
            - {name: SERVER_HOST, value: 0.0.0.0}
            # The Service, and `kubectl port-forward`. Any other name gets a 403.
            - {name: ALLOWED_HOSTS, value: "mlflow:5000,localhost:5000,127.0.0.1:5000"}
          ports:
            - {name: http, containerPort: 5000}
          # The first start creates the tables.
          startupProbe:
            httpGet: &health {path: /health, port: http}
            timeoutSeconds: 5
            failureThreshold: 30
          readinessProbe:
            httpGet: *health
            timeoutSeconds: 5
          livenessProbe:
            httpGet: *health
            timeoutSeconds: 5
            failureThreshold: 12
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 2Gi}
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
  name: mlflow
spec:
  selector: {app.kubernetes.io/name: mlflow}
  ports:
    - {name: http, port: 5000, targetPort: http}
