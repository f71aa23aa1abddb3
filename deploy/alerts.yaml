# Prometheus rules for Thumbnailer. Every process reports the whole queue, so those take the maximum.
groups:
  - name: thumbnailer
    rules:
      - alert: ThumbnailerUploadsWaiting
        expr: max(thumbnailer_queue_oldest_wait_seconds{kind="upload"}) > 300
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Users have been waiting for over five minutes.
          description: "`thumbnailer status` shows whose documents wait. Check /readyz, or add workers."

      - alert: ThumbnailerPagesWaiting
        expr: max(thumbnailer_queue_oldest_wait_seconds{kind="page"}) > 10
        for: 3m
        labels: { severity: warning }
        annotations:
          summary: Readers have been waiting over ten seconds for a page.
          description: Add workers. If the cache is full and has few hits, give it more room.

      - alert: ThumbnailerQueueStalled
        # Only workers count their claims. If they are not scraped, the queue shows that they work:
        # a job is active, and fewer wait or the oldest has gone. Killed workers leave jobs active.
        expr: |
          sum(max by (kind) (thumbnailer_queue_jobs{state="waiting"})) > 0
          unless sum(increase(thumbnailer_queue_wait_seconds_count[10m])) > 0
          unless (
            max(max_over_time(thumbnailer_queue_jobs{state="active"}[10m])) > 0
            and (
              max(resets(thumbnailer_queue_jobs{state="waiting"}[10m])) > 0
              or min(delta(thumbnailer_queue_oldest_wait_seconds[10m]) and thumbnailer_queue_oldest_wait_seconds > 0) < 540
            )
          )
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: Jobs are waiting, and no worker takes any.
          description: Check that a worker is running. Its /readyz names whatever it is waiting for.

      - alert: ThumbnailerRendersFailing
        # A damaged or locked file is no fault of ours, so those outcomes are left out.
        expr: |
          sum(increase(thumbnailer_render_seconds_count{outcome=~"crashed|internal|timeout|unavailable"}[15m]))
          > clamp_min(0.1 * sum(increase(thumbnailer_render_seconds_count[15m])), 10)
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Over a tenth of renders fail for reasons other than the file.
          description: "The log gives each cause. Run `thumbnailer doctor`, and look for memory kills."

      - alert: ThumbnailerFormatFailing
        # A broken engine can make good files look damaged, so `corrupt` counts here.
        expr: |
          sum by (format) (increase(thumbnailer_render_seconds_count{format!="unknown", outcome=~"corrupt|crashed|internal|timeout|unavailable"}[1h]))
          > clamp_min(0.9 * sum by (format) (increase(thumbnailer_render_seconds_count[1h])), 20)
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Nearly every {{ $labels.format }} file fails.
          description: "`thumbnailer status --failed` lists them, and `thumbnailer explain ID` shows why one fails."

      - alert: ThumbnailerApiErrors
        expr: |
          sum(increase(thumbnailer_http_responses_total{route=~"/v1/.*", status=~"5.."}[5m]))
          > clamp_min(0.05 * sum(increase(thumbnailer_http_responses_total{route=~"/v1/.*"}[5m])), 10)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Over 5% of API requests fail on our side.
          description: /readyz names what is down.

      - alert: ThumbnailerJobTableBloated
        expr: max(thumbnailer_job_table_bloat_ratio) > 0.8 and max(thumbnailer_job_table_bytes{part="table"}) > 1e8
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: Most rows of the job table are dead.
          description: A long transaction is probably holding back vacuum.

      - alert: ThumbnailerBlind
        # The queue's figures are NaN while the database cannot be read, and NaN is not >= 0.
        expr: absent(thumbnailer_queue_jobs >= 0)
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: No process reports the queue.
          description: Thumbnailer or its database is down, or Prometheus does not scrape it.
