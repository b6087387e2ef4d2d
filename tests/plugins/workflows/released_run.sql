-- What the first release added to tests/db/homes/0001.sql when the expense example stopped for approval.
INSERT INTO "approval_series" VALUES('approval',1);
INSERT INTO "approvals" VALUES(3,'approval',1,'flow','flow:1:0:3:0','terminal:operator','terminal:operator','operator (terminal:operator) runs expense.

Do you approve this expense?

900 for train','[]','{"run":1,"node":"finance"}','["group:finance"]',1,1.79870177322972297669e+09,1.79930657322972297664e+09,'{"kind":"flow-node","payload":{"run":1,"node":"finance","at_terminal":false},"queue":"worker","lane":"flow:1:finance","key":"flow:1:finance"}','pending','','',NULL,'');
INSERT INTO "flow_nodes" VALUES(1,'start',0,'task_input',0,1,'completed',0,0,NULL,NULL,1.79870177260150384906e+09,1.79870177270163965222e+09,'');
INSERT INTO "flow_nodes" VALUES(1,'claim',1,'template_renderer',0,2,'completed',0,0,NULL,NULL,1.79870177282661581038e+09,1.79870177317110395429e+09,'');
INSERT INTO "flow_nodes" VALUES(1,'large',2,'if_else_router',0,1,'completed',0,0,NULL,NULL,1.79870177282376646991e+09,1.79870177288437390326e+09,'');
INSERT INTO "flow_nodes" VALUES(1,'finance',3,'human_intervention',0,1,'waiting',0,0,NULL,3,1.7987017731978595257e+09,NULL,'');
INSERT INTO "flow_nodes" VALUES(1,'verdict',4,'template_renderer',2,1,'pending',0,0,NULL,NULL,NULL,NULL,'');
INSERT INTO "flow_nodes" VALUES(1,'end',5,'task_output',1,0,'pending',0,0,NULL,NULL,NULL,NULL,'');
INSERT INTO "flow_runs" VALUES(1,'terminal:a25189e067bc4fccbfe84627987b74cb','expense','2f70e23415cef306f1aa2e551e5d5a16','terminal:operator','terminal:operator',NULL,'nothing',NULL,NULL,1.7987017710104117393e+09,0,'waiting',NULL,'');
INSERT INTO "flow_specs" VALUES('2f70e23415cef306f1aa2e551e5d5a16','start','{"id":"start","type":"task_input","name":"","config":{"global_vars":["amount","reason"]},"retries":0,"timeout":null,"incoming":[],"outgoing":[["start","amount","claim","amount",true],["start","reason","claim","reason",true],["start","amount","large","var_a",true]]}');
INSERT INTO "flow_specs" VALUES('2f70e23415cef306f1aa2e551e5d5a16','claim','{"id":"claim","type":"template_renderer","name":"","config":{"template":"{{ amount }} for {{ reason }}"},"retries":0,"timeout":null,"incoming":[["start","amount","claim","amount",true],["start","reason","claim","reason",true]],"outgoing":[["claim","rendered_text","finance","context_data",false],["claim","rendered_text","verdict","claim",true]]}');
INSERT INTO "flow_specs" VALUES('2f70e23415cef306f1aa2e551e5d5a16','large','{"id":"large","type":"if_else_router","name":"","config":{"operator":">","var_b":200},"retries":0,"timeout":null,"incoming":[["start","amount","large","var_a",true]],"outgoing":[["large","True","finance","when",true]]}');
INSERT INTO "flow_specs" VALUES('2f70e23415cef306f1aa2e551e5d5a16','finance','{"id":"finance","type":"human_intervention","name":"","config":{"prompt_message":"Do you approve this expense?","approvers":["finance"],"expiry":604800},"retries":0,"timeout":null,"incoming":[["large","True","finance","when",true],["claim","rendered_text","finance","context_data",false]],"outgoing":[["finance","decided_by","verdict","approver",true],["finance","rejected","verdict","refusal",true]]}');
INSERT INTO "flow_specs" VALUES('2f70e23415cef306f1aa2e551e5d5a16','verdict','{"id":"verdict","type":"template_renderer","name":"","config":{"template":"{% if refusal is defined %}Not approved: {{ claim }} ({{ refusal }}) {%- else %}Approved by {{ approver | default(\"the rule for small claims\") }}: {{ claim }}{% endif %}"},"retries":0,"timeout":null,"incoming":[["claim","rendered_text","verdict","claim",true],["finance","decided_by","verdict","approver",true],["finance","rejected","verdict","refusal",true]],"outgoing":[["verdict","rendered_text","end","verdict",true]]}');
INSERT INTO "flow_specs" VALUES('2f70e23415cef306f1aa2e551e5d5a16','end','{"id":"end","type":"task_output","name":"","config":{"target_vars":["verdict"]},"retries":0,"timeout":null,"incoming":[["verdict","rendered_text","end","verdict",true]],"outgoing":[]}');
INSERT INTO "flow_values" VALUES(1,'','amount','900',NULL);
INSERT INTO "flow_values" VALUES(1,'','reason','"train"',NULL);
INSERT INTO "flow_values" VALUES(1,'start','amount','900',NULL);
INSERT INTO "flow_values" VALUES(1,'start','reason','"train"',NULL);
INSERT INTO "flow_values" VALUES(1,'start','',NULL,NULL);
INSERT INTO "flow_values" VALUES(1,'large','True','900',NULL);
INSERT INTO "flow_values" VALUES(1,'large','',NULL,NULL);
INSERT INTO "flow_values" VALUES(1,'claim','rendered_text','"900 for train"',NULL);
INSERT INTO "flow_values" VALUES(1,'claim','',NULL,NULL);
