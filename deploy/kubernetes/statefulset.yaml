# Pods whose node number is their index, with no store. It needs Kubernetes 1.28 or later.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: invoices
spec:
  serviceName: invoices
  replicas: 3
  podManagementPolicy: Parallel
  # Nodes 512 to 514. Every workload that mints into one ID space needs a range of its own.
  ordinals:
    start: 512
  selector:
    matchLabels: {app: invoices}
  template:
    metadata:
      labels: {app: invoices}
    spec:
      containers:
        - name: invoices
          image: example.com/invoices:1.0
          env:
            - name: SNOWMINT_NODE
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}
