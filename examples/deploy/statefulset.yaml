apiVersion: v1
kind: Service
metadata:
  name: totals
spec:
  clusterIP: None
  selector: { app: totals }
  ports:
    - { name: http, port: 8080 }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: totals
spec:
  serviceName: totals
  replicas: 2
  # With parallel startup, the first pod does not have to restore every task.
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app: totals }
  template:
    metadata:
      labels: { app: totals }
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
        prometheus.io/path: /metrics
    spec:
      # Closing takes at most 40 s.
      terminationGracePeriodSeconds: 45
      securityContext: { runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000 }
      containers:
        - name: totals
          image: totals:1
          env:
            - { name: APPLICATION_ID, value: totals }
            - { name: KAFKA_BROKERS, value: "kafka:9092" }
          ports:
            - { name: http, containerPort: 8080 }
          startupProbe:
            httpGet: { path: /live, port: http }
            periodSeconds: 2
            failureThreshold: 30
          livenessProbe:
            httpGet: { path: /live, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /ready, port: http }
            timeoutSeconds: 5
          resources:
            requests: { cpu: "1", memory: 512Mi }
            limits: { memory: 512Mi }
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: state, mountPath: /var/lib/millrace }
  volumeClaimTemplates:
    - metadata: { name: state }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 10Gi }
