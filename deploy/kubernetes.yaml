# Two workers, and a Service for their metrics. Set the image and JUDOU_BROKER, then: kubectl apply -f deploy/kubernetes.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: judou
spec:
  replicas: 2 # at most one for each partition of the input
  selector:
    matchLabels: { app.kubernetes.io/name: judou }
  template:
    metadata:
      labels: { app.kubernetes.io/name: judou }
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30 # on SIGTERM a worker commits and leaves its group
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: worker
          image: judou:latest # build it from docker/Dockerfile, and push it to your registry
          imagePullPolicy: IfNotPresent
          args: [serve]
          env:
            - { name: JUDOU_BROKER, value: "kafka:9092" }
            - { name: JUDOU_HTTP_HOST, value: "0.0.0.0" }
            - { name: JUDOU_HTTP_PORT, value: "6066" }
          envFrom:
            - secretRef: { name: judou, optional: true } # for the three JUDOU_SASL_ variables
          ports:
            - { name: http, containerPort: 6066 }
          startupProbe: # it listens once it has loaded the model and checked the topics
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 90
          livenessProbe: # a worker that stalls exits by itself, so this catches only one that hangs
            httpGet: { path: /healthz, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe: # a rolling update waits for this
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: { cpu: "1", memory: 512Mi }
            limits: { memory: 2Gi } # sessions' caches may take 1 GiB: see cache_mb
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
---
apiVersion: v1
kind: Service
metadata:
  name: judou
spec:
  selector: { app.kubernetes.io/name: judou }
  publishNotReadyAddresses: true # a worker's metrics matter most when it is not ready
  ports:
    - { name: http, port: 6066, targetPort: http }
