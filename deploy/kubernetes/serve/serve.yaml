# The champion behind a Service. Each pod follows the alias, so a promotion needs no rollout.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: oos-serve
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: oos-serve}
  template:
    metadata:
      labels: {app.kubernetes.io/name: oos-serve}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: serve
          image: oos-search
          args:
            - sh
            - -c
            - >-
              exec oos-search serve "$OOS_NAME" --host=0.0.0.0 --workspace=/tmp/workspace
              ${OOS_TRAFFIC:+--log="$OOS_TRAFFIC/logs/traffic.jsonl"}
          envFrom:
            - configMapRef: {name: oos-search}
            - secretRef: {name: oos-search}
          env:
            # Named here, so that a pod cannot start without it.
            - name: OOS_SEARCH_TOKEN
              valueFrom:
                secretKeyRef: {name: oos-serve, key: OOS_SEARCH_TOKEN}
            - name: OMP_NUM_THREADS
              valueFrom:
                resourceFieldRef: {resource: limits.cpu}
          ports:
            - {name: http, containerPort: 8000}
          startupProbe:
            httpGet: &health {path: /health, port: http}
            failureThreshold: 30
          readinessProbe:
            httpGet: *health
            timeoutSeconds: 5
          # Keeps answering while the Service learns that the pod is going.
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          # Two versions are in memory during a switch.
          resources:
            requests: {cpu: 1, memory: 3Gi}
            limits: {cpu: 2, memory: 6Gi}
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
  name: oos-serve
spec:
  selector: {app.kubernetes.io/name: oos-serve}
  ports:
    - {name: http, port: 8000, targetPort: http}
