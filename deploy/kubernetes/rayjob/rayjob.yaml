# A search on a Ray cluster of its own. KubeRay adds the probes, /dev/shm and the token's Secret.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: oos-search-ray
spec:
  # The submitter's shell expands the variables, and the command then runs on the head.
  entrypoint: >-
    oos-search launch "$OOS_DATA" --name="$OOS_NAME" --id="$OOS_ID" --workspace="$OOS_WORKSPACE"
    --preset="$OOS_PRESET" --config="$OOS_CONFIG" --workers="$OOS_WORKERS" --json
  backoffLimit: 2
  activeDeadlineSeconds: 21600
  shutdownAfterJobFinishes: true
  submitterPodTemplate:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext: &pod-security
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: submitter
          image: oos-search
          envFrom:
            - configMapRef: {name: oos-search}
          env:
            # The submitter's Job is named after the RayJob, so a retry resumes the search.
            - name: OOS_ID
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-name']"}
          resources: &small
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 512Mi}
          securityContext: &container-security
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - &tmp-mount {name: tmp, mountPath: /tmp}
      volumes:
        - &tmp {name: tmp, emptyDir: {}}
  rayClusterSpec:
    rayVersion: 2.61.0
    authOptions: {mode: token}
    enableInTreeAutoscaling: true
    autoscalerOptions:
      version: v2
      idleTimeoutSeconds: 60
      resources: *small
      securityContext: *container-security
      volumeMounts: [*tmp-mount]
    headGroupSpec:
      # With no CPUs to offer, the head runs the controller and no trial.
      rayStartParams: {num-cpus: "0"}
      template:
        spec:
          terminationGracePeriodSeconds: 60
          securityContext: *pod-security
          containers:
            - name: head
              image: oos-search
              envFrom: &settings
                - configMapRef: {name: oos-search}
                - secretRef: {name: oos-search}
              resources:
                requests: {cpu: 1, memory: 8Gi}
                limits: {memory: 8Gi}
              securityContext: *container-security
              volumeMounts:
                - *tmp-mount
                - {name: workspace, mountPath: /workspace}
          volumes:
            - *tmp
            - name: workspace
              persistentVolumeClaim: {claimName: oos-search-workspace}
    workerGroupSpecs:
      - groupName: trials
        replicas: 1
        minReplicas: 1
        maxReplicas: 8
        rayStartParams: {}
        template:
          spec:
            automountServiceAccountToken: false
            securityContext: *pod-security
            containers:
              - name: worker
                image: oos-search
                envFrom: *settings
                # 1 CPU and 4 GB for each of two trials, and 1 GB for Ray.
                resources:
                  requests: {cpu: 2, memory: 5Gi}
                  limits: {cpu: 2, memory: 9Gi}
                securityContext: *container-security
                volumeMounts: [*tmp-mount]
            volumes: [*tmp]
