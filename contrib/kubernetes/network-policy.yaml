# A second wall, where the cluster's network plugin enforces policies: no traffic to or from pod.yaml's Pod.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: agent-sandbox
spec:
  podSelector:
    matchLabels:
      app: agent-sandbox
  policyTypes: [Ingress, Egress]
