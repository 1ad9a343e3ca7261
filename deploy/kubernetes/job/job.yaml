# A search in one pod, on a private Ray. The CronJob takes this spec too.
apiVersion: batch/v1
kind: Job
metadata:
  name: oos-search
spec:
  backoffLimit: 3
  activeDeadlineSeconds: 21600
  podFailurePolicy:
    rules:
      # An eviction is no fault of the search.
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
      # Bad input would be as bad the next time.
      - action: FailJob
        onExitCodes: {containerName: search, operator: In, values: [2]}
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: search
          image: oos-search
          args:
            - oos-search
            - launch
            - $(OOS_DATA)
            - --name=$(OOS_NAME)
            - --id=$(OOS_ID)
            - --workspace=$(OOS_WORKSPACE)
            - --preset=$(OOS_PRESET)
            - --config=$(OOS_CONFIG)
            - --workers=$(OOS_WORKERS)
            - --json
          envFrom:
            - configMapRef: {name: oos-search}
            - secretRef: {name: oos-search}
          env:
            # Every pod of a Job has the same id, so a later one resumes the search.
            - name: OOS_ID
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-name']"}
            - name: OOS_WORKERS
              valueFrom:
                resourceFieldRef: {resource: limits.cpu}
          # 4 GB for the controller and each of three last fits at most, and 1 GB for Ray's object store.
          resources:
            requests: {cpu: 4, memory: 12Gi}
            limits: {cpu: 4, memory: 17Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: workspace, mountPath: /workspace}
            - {name: tmp, mountPath: /tmp}
            - {name: shm, mountPath: /dev/shm}
      volumes:
        - name: workspace
          persistentVolumeClaim: {claimName: oos-search-workspace}
        - name: tmp
          emptyDir: {}
        - name: shm
          emptyDir: {medium: Memory}
