apiVersion: v1
kind: Service
metadata:
  name: {{ include "cleave.name" . }}
  labels: {{- include "cleave.labels" . | nindent 4 }}
spec:
  type: {{ .Values.serviceType }}
  selector: {{- include "cleave.selector" . | nindent 4 }}
  ports:
    - {name: grpc, port: 7070, targetPort: grpc}
---
# Resolves to every node, so that a client can balance its calls. Only this one has the metrics,
# which need no credentials.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "cleave.name" . }}-nodes
  labels:
    {{- include "cleave.labels" . | nindent 4 }}
    app.kubernetes.io/component: nodes
spec:
  clusterIP: None
  selector: {{- include "cleave.selector" . | nindent 4 }}
  ports:
    - {name: grpc, port: 7070, targetPort: grpc}
    - {name: metrics, port: 7071, targetPort: metrics}
