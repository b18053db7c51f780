# Runs one script. sbx would confine this Pod without its securityContext and its two memory volumes; they are
# spelled out so that it also passes the "restricted" Pod Security Standard, and is safe under another runtime.
apiVersion: v1
kind: ConfigMap
metadata:
  name: agent-task
data:
  script.py: |
    print("the answer is", 6 * 7)
---
apiVersion: v1
kind: Pod
metadata:
  name: agent-sandbox
  labels:
    app: agent-sandbox
  annotations:
    sbx.timeout: 30s
spec:
  runtimeClassName: sbx
  restartPolicy: Never
  terminationGracePeriodSeconds: 5
  automountServiceAccountToken: false
  enableServiceLinks: false
  securityContext:
    runAsNonRoot: true
    runAsUser: 10001
    runAsGroup: 10001
    fsGroup: 10001
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: sandbox
      image: python-sandbox:latest
      imagePullPolicy: IfNotPresent
      command: [python3, /work-input/script.py]
      workingDir: /workspace
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      resources:
        requests: {cpu: 500m, memory: 256Mi}
        limits: {cpu: "1", memory: 512Mi}
      volumeMounts:
        - {name: workspace, mountPath: /workspace}
        - {name: tmp, mountPath: /tmp}
        - {name: input, mountPath: /work-input, readOnly: true}
  volumes:
    - name: workspace
      emptyDir: {medium: Memory, sizeLimit: 256Mi}
    - name: tmp
      emptyDir: {medium: Memory, sizeLimit: 64Mi}
    - name: input
      configMap: {name: agent-task}
