apiVersion: v1
kind: Service
metadata:
  name: muster-webhook
  namespace: muster-system
  labels: {app.kubernetes.io/name: muster}
spec:
  selector: {app.kubernetes.io/name: muster}
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
