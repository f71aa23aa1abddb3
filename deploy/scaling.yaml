# Scales the workers of kubernetes.yaml on the queue, with KEDA. Take `replicas` out of their
# Deployment, and have Prometheus scrape the API, which reports the queue even if no worker runs.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: thumbnailer-worker
spec:
  scaleTargetRef: { name: thumbnailer-worker }
  minReplicaCount: 1
  maxReplicaCount: 10
  triggers:
    # Users are waiting for these, so each 30 of them get a worker.
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.monitoring:9090
        query: sum(max by (kind, state) (thumbnailer_queue_jobs{kind!="backfill", state!="deferred"}))
        threshold: "30"
    # A backfill can take its time, so it gets a worker for each 10,000, and at most four.
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.monitoring:9090
        query: clamp_max(max(thumbnailer_queue_jobs{kind="backfill", state="waiting"}), 40000)
        threshold: "10000"
