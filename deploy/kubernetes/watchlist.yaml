# Daemons that share a Redis of yours, and split the cameras by their ordinal (Kubernetes 1.28+).
# Make the secret first: kubectl create secret generic watchlist --from-literal=REDIS_PASSWORD=...
apiVersion: v1
kind: ConfigMap
metadata:
  name: watchlist
data:
  config.yaml: |
    redis:
      url: redis://redis:6379/0
      password: {env: REDIS_PASSWORD}
    # A container's clock is in UTC. Cameras' `hours`, expiry dates and the pages use this zone.
    timezone: UTC
    # For probes and Prometheus. The review page stays on loopback: use kubectl port-forward.
    metrics:
      listen: 0.0.0.0:9464
    cameras: []
---
apiVersion: v1
kind: Service
metadata:
  name: watchlist
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: watchlist}
  ports: [{name: metrics, port: 9464}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: watchlist
spec:
  serviceName: watchlist
  # Change this and the number after the slash in --shard together. Each shard needs a camera.
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: watchlist}
  template:
    metadata:
      labels: {app: watchlist}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 15
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: watchlist
          # Build deploy/docker/Dockerfile, and push it to a registry of your own.
          image: registry.example.org/watchlist:0.1.0
          args: [run, --quiet, --log-json, --shard, $(ORDINAL)/3]
          env:
            - {name: WATCHLIST_CONFIG, value: /etc/watchlist/config.yaml}
            - name: ORDINAL
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}
          envFrom: [{secretRef: {name: watchlist}}]
          ports: [{name: metrics, containerPort: 9464}]
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
          resources:
            requests: {cpu: "2", memory: 1Gi}
            limits: {memory: 3Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/watchlist, readOnly: true}
            - {name: state, mountPath: /var/lib/watchlist}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: watchlist}}
        - {name: tmp, emptyDir: {}}
  # It must outlive its pod: it holds the alarms raised while Redis is away, and the record of
  # what Redis had, by which a loss of data is noticed.
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
