-- What Thumbnailer 0.1.0 and its worker wrote, as `pg_dump --data-only` gave it. Never edit it.
COPY thumbnailer.documents (id, "position", owner, name, version, content_hash, source_key, source_version, state, job_id, attempts, format, error_code, error_message, created_at, content_at, updated_at) FROM stdin;
ready	1	owner	red.png	1	\\xc39d95b6d0ecb14db1628ae9c9a1a4fd5f8dc038c68b55af94741b2f4f9af46e	\N	\N	ready	74a2caf8-8c26-4698-8de7-1b56003d3d4d	1	png	\N	\N	2027-01-01 08:05:09.943442+00	2027-01-01 08:05:09.943442+00	2027-01-01 08:05:10.22132+00
failed	2	owner	bad.pdf	2	\\x38523c087796e5d5dd1cf9bad1fb026781a838dd9dd2cf8af58b9f6502a46778	\N	\N	failed	79753dd0-c444-4975-a837-6cf1d0f3f674	1	pdf	corrupt	The file is damaged, or has content that cannot be read.	2027-01-01 08:05:09.970347+00	2027-01-01 08:05:09.970347+00	2027-01-01 08:05:10.461109+00
empty	3	owner	a.txt	3	\\xe3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855	\N	\N	failed	6307b125-a2df-4a04-a850-85f10c7ba48a	1	\N	empty	The file is empty.	2027-01-01 08:05:09.999577+00	2027-01-01 08:05:09.999577+00	2027-01-01 08:05:10.501471+00
stored	4	owner	stored.png	4	\N	stored.png	1	ready	53969601-48ed-4485-a4e9-260675985104	1	png	\N	\N	2027-01-01 08:05:10.020861+00	2027-01-01 08:05:10.020861+00	2027-01-01 08:05:10.517624+00
deleted	5	owner	deleted.png	5	\N	deleted.png	1	failed	f3ccb872-cbf5-4fa2-8520-97726874608e	1	png	source_missing	The store has no file under this key.	2027-01-01 08:05:10.038911+00	2027-01-01 08:05:10.038911+00	2027-01-01 08:05:10.610214+00
queued	6	owner	blue.png	6	\\x9a3e50a00611b6335f01e974eb3bb3247ea7dc9693062ec18a13d88f2d099554	\N	\N	queued	df5b0cbb-a42d-47bf-9998-0093947bb6ba	0	\N	\N	\N	2027-01-01 08:05:10.887288+00	2027-01-01 08:05:10.887288+00	2027-01-01 08:05:10.887288+00
pending	7	owner	a.txt	7	\\x52632d276c9d111ee3dda6efa05249cc791a3844f863aca9b292125d5d2561be	\N	\N	pending	\N	0	\N	\N	\N	2027-01-01 08:05:10.899394+00	2027-01-01 08:05:10.899394+00	2027-01-01 08:05:10.899394+00
\.
COPY thumbnailer.grants (document_id, subject) FROM stdin;
ready	owner
failed	owner
empty	owner
stored	owner
deleted	owner
queued	owner
pending	owner
ready	friend
\.
COPY thumbnailer.installation (only_row, queue_schema) FROM stdin;
t	pgboss
\.
COPY thumbnailer.migrations (number, applied_at) FROM stdin;
1	2027-01-01 08:05:08.916257+00
\.
COPY thumbnailer.originals (document_id, content) FROM stdin;
ready	\\x89504e470d0a1a0a0000000d49484452000000080000000808020000004b6d29dc0000001449444154789c63bc2327c7800d3061151db41200e0560128280283a00000000049454e44ae426082
failed	\\x255044462d
empty	\\x
queued	\\x89504e470d0a1a0a0000000d49484452000000080000000808020000004b6d29dc0000001449444154789c6394b3b9c3800d3061151db41200f60e01461986ee200000000049454e44ae426082
pending	\\x536f6d6520776f726473
\.
COPY thumbnailer.thumbnails (document_id, etag, width, height, pages, placeholder, renderer_version, rendered_at, webp) FROM stdin;
ready	848ebba7c55c26fd8de125dd4f861c9b	8	8	\N	13oDBwBnWx+HiIiHiLiIWIiOwYMIPIgA	1	2027-01-01 08:05:10.22132+00	\\x524946463e0000005745425056503820320000005001009d012a0800080001402625a00004338000fef09b43fffe2d0fede7fc1adcd7ffff0277fff0277fff0277fe00000000
stored	f2f0d15ac123f3ccba3efb3401e71d48	8	8	\N	msIBBwB4Wx+LiIiGiKiISIiPgR+INY0P	1	2027-01-01 08:05:10.517624+00	\\x524946463c0000005745425056503820300000005001009d012a0800080001402625a00004338000fef5275ffffbc67fffdc67fffdc67ff2fbffff0ad7f2b5fcad5be000
deleted	f2f0d15ac123f3ccba3efb3401e71d48	8	8	\N	msIBBwB4Wx+LiIiGiKiISIiPgR+INY0P	1	2027-01-01 08:05:10.544403+00	\\x524946463c0000005745425056503820300000005001009d012a0800080001402625a00004338000fef5275ffffbc67fffdc67fffdc67ff2fbffff0ad7f2b5fcad5be000
\.
SELECT pg_catalog.setval('thumbnailer.documents_position_seq', 7, true);
SELECT pg_catalog.setval('thumbnailer.versions', 7, true);
COPY pgboss.queue (name, policy, retry_limit, retry_delay, retry_backoff, retry_delay_max, expire_seconds, retention_seconds, deletion_seconds, dead_letter, partition, table_name, deferred_count, queued_count, ready_count, warning_queued, active_count, failed_count, total_count, created_delta, completed_delta, failed_delta, delta_on, delta_seconds, ready_history, heartbeat_seconds, notify, singletons_active, monitor_claim_on, monitor_on, maintain_on, created_on, updated_on) FROM stdin;
thumbnail-failed	standard	20	1	f	\N	180	31536000	86400	\N	f	job_common	0	0	0	0	0	0	0	0	0	0	\N	\N	{}	30	t	\N	\N	\N	\N	2027-01-01 08:05:08.911118+00	2027-01-01 08:05:08.911118+00
thumbnail-render	singleton	4	1	t	1	180	31536000	86400	thumbnail-failed	f	job_common	0	0	0	0	0	0	0	0	0	0	\N	\N	{}	30	t	\N	\N	\N	\N	2027-01-01 08:05:08.91321+00	2027-01-01 08:05:08.91321+00
thumbnail-cleanup	singleton	0	1	f	\N	180	120	86400	\N	f	job_common	0	0	0	0	0	0	0	0	0	0	\N	\N	{}	30	t	\N	\N	\N	\N	2027-01-01 08:05:08.914209+00	2027-01-01 08:05:08.914209+00
\.
COPY pgboss.job_common (id, name, priority, data, state, retry_limit, retry_count, retry_delay, retry_backoff, retry_delay_max, expire_seconds, deletion_seconds, singleton_key, singleton_on, group_id, group_tier, start_after, created_on, started_on, completed_on, keep_until, output, dead_letter, policy, heartbeat_on, heartbeat_seconds, blocked, blocking, pending_dependencies, source_name, source_id, source_created_on, source_retry_count, source_output, source_root_id) FROM stdin;
262c6a79-2391-17a0-e399-fee24c57ea64	thumbnail-cleanup	0	\N	completed	0	0	1	f	\N	180	86400	\N	\N	\N	\N	2027-01-01 08:05:09.941701+00	2027-01-01 08:05:09.941701+00	2027-01-01 08:05:09.96499+00	2027-01-01 08:05:09.977987+00	2027-01-01 08:07:09.941701+00	\N	\N	singleton	2027-01-01 08:05:09.96499+00	30	f	f	0	\N	\N	\N	\N	\N	\N
74a2caf8-8c26-4698-8de7-1b56003d3d4d	thumbnail-render	0	{"documentId": "ready"}	completed	4	0	1	t	1	180	86400	ready	\N	\N	\N	2027-01-01 08:05:09.943442+00	2027-01-01 08:05:09.960111+00	2027-01-01 08:05:10.19799+00	2027-01-01 08:05:10.22132+00	2028-01-01 08:05:09.943442+00	\N	thumbnail-failed	singleton	2027-01-01 08:05:10.19799+00	30	f	f	0	\N	\N	\N	\N	\N	\N
79753dd0-c444-4975-a837-6cf1d0f3f674	thumbnail-render	0	{"documentId": "failed"}	failed	4	0	1	t	1	180	86400	failed	\N	\N	\N	2027-01-01 08:05:09.970347+00	2027-01-01 08:05:09.980365+00	2027-01-01 08:05:10.226337+00	2027-01-01 08:05:10.451992+00	2028-01-01 08:05:09.970347+00	{"code": "corrupt", "format": "pdf", "message": "The file is damaged, or has content that cannot be read."}	thumbnail-failed	singleton	\N	30	f	f	0	\N	\N	\N	\N	\N	\N
15372edc-456c-4b17-b689-4e2f96f4d93c	thumbnail-failed	0	{"documentId": "failed"}	completed	20	0	1	f	\N	180	86400	failed	\N	\N	\N	2027-01-01 08:05:10.451992+00	2027-01-01 08:05:10.451992+00	2027-01-01 08:05:10.459079+00	2027-01-01 08:05:10.461109+00	2028-01-01 08:05:10.451992+00	\N	\N	\N	2027-01-01 08:05:10.459079+00	30	f	f	0	thumbnail-render	79753dd0-c444-4975-a837-6cf1d0f3f674	2027-01-01 08:05:09.980365+00	0	{"code": "corrupt", "format": "pdf", "message": "The file is damaged, or has content that cannot be read."}	79753dd0-c444-4975-a837-6cf1d0f3f674
6307b125-a2df-4a04-a850-85f10c7ba48a	thumbnail-render	0	{"documentId": "empty"}	failed	4	0	1	t	1	180	86400	empty	\N	\N	\N	2027-01-01 08:05:09.999577+00	2027-01-01 08:05:10.008148+00	2027-01-01 08:05:10.458777+00	2027-01-01 08:05:10.481297+00	2028-01-01 08:05:09.999577+00	{"code": "empty", "format": null, "message": "The file is empty."}	thumbnail-failed	singleton	\N	30	f	f	0	\N	\N	\N	\N	\N	\N
2d7af067-8fb3-4a45-86b4-8e5966771dc5	thumbnail-failed	0	{"documentId": "empty"}	completed	20	0	1	f	\N	180	86400	empty	\N	\N	\N	2027-01-01 08:05:10.481297+00	2027-01-01 08:05:10.481297+00	2027-01-01 08:05:10.497265+00	2027-01-01 08:05:10.501471+00	2028-01-01 08:05:10.481297+00	\N	\N	\N	2027-01-01 08:05:10.497265+00	30	f	f	0	thumbnail-render	6307b125-a2df-4a04-a850-85f10c7ba48a	2027-01-01 08:05:10.008148+00	0	{"code": "empty", "format": null, "message": "The file is empty."}	6307b125-a2df-4a04-a850-85f10c7ba48a
53969601-48ed-4485-a4e9-260675985104	thumbnail-render	0	{"documentId": "stored"}	completed	4	0	1	t	1	180	86400	stored	\N	\N	\N	2027-01-01 08:05:10.020861+00	2027-01-01 08:05:10.027231+00	2027-01-01 08:05:10.494951+00	2027-01-01 08:05:10.517624+00	2028-01-01 08:05:10.020861+00	\N	thumbnail-failed	singleton	2027-01-01 08:05:10.494951+00	30	f	f	0	\N	\N	\N	\N	\N	\N
5e03c655-0726-4b3a-b5a8-d5dcbfd0c4ea	thumbnail-render	0	{"documentId": "deleted"}	completed	4	0	1	t	1	180	86400	deleted	\N	\N	\N	2027-01-01 08:05:10.038911+00	2027-01-01 08:05:10.043743+00	2027-01-01 08:05:10.525149+00	2027-01-01 08:05:10.544403+00	2028-01-01 08:05:10.038911+00	\N	thumbnail-failed	singleton	2027-01-01 08:05:10.525149+00	30	f	f	0	\N	\N	\N	\N	\N	\N
f3ccb872-cbf5-4fa2-8520-97726874608e	thumbnail-render	0	{"documentId": "deleted"}	failed	4	0	1	t	1	180	86400	deleted	\N	\N	\N	2027-01-01 08:05:10.57211+00	2027-01-01 08:05:10.576056+00	2027-01-01 08:05:10.578624+00	2027-01-01 08:05:10.599752+00	2028-01-01 08:05:10.57211+00	{"code": "source_missing", "format": null, "message": "The store has no file under this key."}	thumbnail-failed	singleton	\N	30	f	f	0	\N	\N	\N	\N	\N	\N
36431c94-eb4d-4e5f-ab3a-e5fd1f4d6da6	thumbnail-failed	0	{"documentId": "deleted"}	completed	20	0	1	f	\N	180	86400	deleted	\N	\N	\N	2027-01-01 08:05:10.599752+00	2027-01-01 08:05:10.599752+00	2027-01-01 08:05:10.605317+00	2027-01-01 08:05:10.610214+00	2028-01-01 08:05:10.599752+00	\N	\N	\N	2027-01-01 08:05:10.605317+00	30	f	f	0	thumbnail-render	f3ccb872-cbf5-4fa2-8520-97726874608e	2027-01-01 08:05:10.576056+00	0	{"code": "source_missing", "format": null, "message": "The store has no file under this key."}	f3ccb872-cbf5-4fa2-8520-97726874608e
df5b0cbb-a42d-47bf-9998-0093947bb6ba	thumbnail-render	0	{"documentId": "queued"}	created	4	0	1	t	1	180	86400	queued	\N	\N	\N	2027-01-01 08:05:10.887288+00	2027-01-01 08:05:10.892138+00	\N	\N	2028-01-01 08:05:10.887288+00	\N	thumbnail-failed	singleton	\N	30	f	f	0	\N	\N	\N	\N	\N	\N
\.
