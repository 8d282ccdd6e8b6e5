{{- define "cleave.pod" -}}
{{- $name := include "cleave.name" . }}
{{- /* Time for Services to stop sending calls to a pod, before it gets SIGTERM. */}}
{{- $unlist := 5 -}}
metadata:
  labels: {{- include "cleave.labels" . | nindent 4 }}
  annotations:
    checksum/config: {{ include (print .Template.BasePath "/config.yaml") . | sha256sum }}
spec:
  automountServiceAccountToken: false
  enableServiceLinks: false
  terminationGracePeriodSeconds: {{ add $unlist .Values.shutdownGraceSeconds 10 }}
  securityContext:
    runAsNonRoot: true
    runAsUser: 7070
    runAsGroup: 7070
    fsGroup: 7070
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: cleave
      image: {{ required "set image to one built from Cleave's Dockerfile" .Values.image | quote }}
      args: [cleaved, --config, /etc/cleave/cleave.yaml]
      env:
        # The volume's root belongs to root, so the daemon makes a folder of its own inside it.
        - {name: XDG_STATE_HOME, value: /var/lib/cleave}
      {{- with .Values.postgresSecret }}
      envFrom:
        - secretRef: {name: {{ quote . }}}
      {{- end }}
      ports:
        - {name: grpc, containerPort: 7070}
        - {name: metrics, containerPort: 7071}
      startupProbe:
        tcpSocket: {port: grpc}
        periodSeconds: 2
        failureThreshold: 300
      # Not `cleave health`: a restart mends neither a full disk nor an absent database.
      livenessProbe:
        httpGet: {path: /metrics, port: metrics}
        timeoutSeconds: 5
        failureThreshold: 6
      readinessProbe:
        {{- if .Values.postgresSecret }}
        exec: {command: [cleave, health]}
        {{- else }}
        # The only node must stay reachable with a full disk, for results to be read and deleted.
        tcpSocket: {port: grpc}
        {{- end }}
        periodSeconds: 5
        timeoutSeconds: 5
      lifecycle:
        preStop:
          exec: {command: [sleep, {{ quote $unlist }}]}
      resources: {{- toYaml .Values.resources | nindent 8 }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        # One file, which leaves in place whatever a derived image keeps beside it.
        - {name: config, mountPath: /etc/cleave/cleave.yaml, subPath: cleave.yaml, readOnly: true}
        - {name: credentials, mountPath: /etc/cleave/credentials, readOnly: true}
        - {name: data, mountPath: /var/lib/cleave}
        - {name: tmp, mountPath: /tmp}
        {{- with .Values.extraVolumeMounts }}{{ toYaml . | nindent 8 }}{{ end }}
  volumes:
    - {name: config, configMap: {name: {{ $name }}}}
    - name: credentials
      secret: {secretName: {{ .Values.credentialsSecret | default $name | quote }}, defaultMode: 0440}
    - {name: tmp, emptyDir: {}}
    {{- if .Values.postgresSecret }}
    - {name: data, emptyDir: {}}
    {{- end }}
    {{- with .Values.extraVolumes }}{{ toYaml . | nindent 4 }}{{ end }}
  topologySpreadConstraints:
    - topologyKey: kubernetes.io/hostname
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- include "cleave.selector" . | nindent 10 }}
  {{- pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" | toYaml | nindent 2 }}
{{- end }}
