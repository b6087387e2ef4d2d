BEGIN TRANSACTION;
CREATE TABLE accounts (
	name TEXT NOT NULL, 
	role TEXT, 
	password TEXT, 
	created DOUBLE NOT NULL, 
	email TEXT, 
	totp TEXT, 
	totp_step BIGINT, 
	PRIMARY KEY (name)
);
CREATE TABLE activity_hours (
	start BIGINT NOT NULL, 
	answered BIGINT NOT NULL, 
	unknown BIGINT NOT NULL, 
	held BIGINT NOT NULL, 
	ignored BIGINT NOT NULL, 
	seconds DOUBLE NOT NULL, 
	model_calls BIGINT NOT NULL, 
	prompt_tokens BIGINT NOT NULL, 
	cached_tokens BIGINT NOT NULL, 
	completion_tokens BIGINT NOT NULL, 
	cost DOUBLE NOT NULL, 
	unpriced_calls BIGINT NOT NULL, 
	failed BIGINT NOT NULL, 
	other BIGINT NOT NULL, 
	PRIMARY KEY (start)
);
INSERT INTO "activity_hours" VALUES(1772416800,4,0,2,0,4.0,0,0,0,0,0.0,0,0,2);
CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY);
INSERT INTO "alembic_version" VALUES('0002');
CREATE TABLE approval_series (
	series TEXT NOT NULL, 
	last INTEGER NOT NULL, 
	PRIMARY KEY (series)
);
INSERT INTO "approval_series" VALUES('handoff',2);
CREATE TABLE approvals (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	series TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	kind TEXT NOT NULL, 
	cause TEXT NOT NULL, 
	chat TEXT NOT NULL, 
	asker TEXT NOT NULL, 
	shown TEXT NOT NULL, 
	needs TEXT NOT NULL, 
	arguments TEXT NOT NULL, 
	approvers TEXT NOT NULL, 
	owners BOOLEAN NOT NULL, 
	created DOUBLE NOT NULL, 
	expires DOUBLE NOT NULL, 
	parked TEXT, 
	state TEXT DEFAULT 'pending' NOT NULL, 
	decided_by TEXT DEFAULT '' NOT NULL, 
	decided_name TEXT DEFAULT '' NOT NULL, 
	decided_at DOUBLE, 
	text TEXT DEFAULT '' NOT NULL, 
	translations TEXT
);
INSERT INTO "approvals" VALUES(1,'handoff',1,'handoff','handoff:9:None','sim:bo','sim:bo','bo (sim:bo) asks:

> When does the shuttle bus leave?','[]','{"purpose":"question","question":"When does the shuttle bus leave?","language":"en","message":9,"earlier_answer":"","earlier_audience":[],"since":null,"offered":null,"shared_with":[],"reuses":false,"team":"hr","among_teams":false,"assignee":"","due":null}','["group:hr"]',1,1772416805.0,1773021605.0,'{"kind":"handoff","payload":{"approval":1},"queue":"worker","lane":null,"key":null}','approved','sim:hana','hana',1772416805.0,'The shuttle bus leaves at 7:40.','{"zh":"bo (sim:bo) 问：\n\n> When does the shuttle bus leave?"}');
INSERT INTO "approvals" VALUES(2,'handoff',2,'handoff','handoff:18:None','sim:bo','sim:bo','bo (sim:bo) asks:

> Where can I park a bicycle?','[]','{"purpose":"question","question":"Where can I park a bicycle?","language":"en","message":18,"earlier_answer":"","earlier_audience":[],"since":null,"offered":null,"shared_with":[],"reuses":false,"team":"hr","among_teams":false,"assignee":"","due":null}','["group:hr"]',1,1772416806.0,1773021606.0,'{"kind":"handoff","payload":{"approval":2},"queue":"worker","lane":null,"key":null}','pending','','',NULL,'','{"zh":"bo (sim:bo) 问：\n\n> Where can I park a bicycle?"}');
CREATE TABLE audit (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	at DOUBLE NOT NULL, 
	actor TEXT NOT NULL, 
	action TEXT NOT NULL, 
	target TEXT NOT NULL
);
CREATE TABLE blobs (
	hash TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	data BLOB NOT NULL, 
	PRIMARY KEY (hash)
);
CREATE TABLE budget_reservations (
	call TEXT NOT NULL, 
	meter TEXT NOT NULL, 
	day DOUBLE NOT NULL, 
	tokens INTEGER NOT NULL, 
	cost DOUBLE NOT NULL, 
	until DOUBLE NOT NULL, 
	PRIMARY KEY (call, meter)
);
CREATE TABLE budget_totals (
	day DOUBLE NOT NULL, 
	meter TEXT NOT NULL, 
	tokens INTEGER NOT NULL, 
	cost DOUBLE NOT NULL, 
	PRIMARY KEY (day, meter)
);
CREATE TABLE changes (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	identity TEXT NOT NULL, 
	chat TEXT NOT NULL, 
	turn TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	edits TEXT NOT NULL
);
INSERT INTO "changes" VALUES(1,'sim:ada','sim:ada','turn:3',1772416802.0,'[{"records":"ledger","key":"turn:3:000","before":null}]');
INSERT INTO "changes" VALUES(2,'sim:ada','sim:ada','turn:5',1772416803.0,'[{"records":"reminders","key":"turn:5:0:0","before":null}]');
INSERT INTO "changes" VALUES(3,'sim:ada','sim:ada','turn:7',1772416804.0,'[{"records":"memory","key":"7:aee","before":null}]');
CREATE TABLE chats (
	id TEXT NOT NULL, 
	is_group BOOLEAN NOT NULL, 
	name TEXT DEFAULT '' NOT NULL, 
	route TEXT, 
	language TEXT, 
	conversation INTEGER DEFAULT '1' NOT NULL, 
	last_at DOUBLE NOT NULL, 
	unconfirmed TEXT DEFAULT '[]' NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "chats" VALUES('sim:ada',0,'ada',NULL,'en',1,1772416803.0,'[]');
INSERT INTO "chats" VALUES('sim:bo',0,'bo',NULL,'en',1,1772416805.0,'[]');
INSERT INTO "chats" VALUES('sim:hana',0,'hana',NULL,'en',1,1772416805.0,'[]');
INSERT INTO "chats" VALUES('sim:cy',0,'cy',NULL,NULL,1,1772418606.0,'[]');
CREATE TABLE conversations (
	chat TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	title TEXT DEFAULT '' NOT NULL, 
	at DOUBLE NOT NULL, 
	parent INTEGER, 
	fork INTEGER, 
	deleted BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (chat, number)
);
CREATE TABLE credentials (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	hash TEXT NOT NULL, 
	account TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	label TEXT NOT NULL, 
	created DOUBLE NOT NULL, 
	expires DOUBLE
);
CREATE TABLE directory_handles (
	directory TEXT NOT NULL, 
	member TEXT NOT NULL, 
	handle TEXT NOT NULL, 
	groups TEXT NOT NULL, 
	present BOOLEAN NOT NULL, 
	PRIMARY KEY (directory, member, handle)
);
CREATE TABLE document_places (
	source TEXT NOT NULL, 
	audience TEXT, 
	watched BOOLEAN DEFAULT 0 NOT NULL, 
	identity TEXT DEFAULT '' NOT NULL, 
	problem TEXT DEFAULT '' NOT NULL, 
	member TEXT DEFAULT '' NOT NULL, 
	PRIMARY KEY (source)
);
INSERT INTO "document_places" VALUES('upload:pay.md','["group:hr"]',0,'','','');
CREATE TABLE document_quarantines (
	source TEXT NOT NULL, 
	audience TEXT NOT NULL, 
	original TEXT NOT NULL, 
	PRIMARY KEY (source)
);
CREATE TABLE document_readings (
	source TEXT NOT NULL, 
	title TEXT NOT NULL, 
	pages_read INTEGER NOT NULL, 
	pages INTEGER NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (source)
);
CREATE TABLE document_shingles (
	source TEXT NOT NULL, 
	current BOOLEAN NOT NULL, 
	title TEXT NOT NULL, 
	audience TEXT NOT NULL, 
	hashes BLOB NOT NULL, 
	PRIMARY KEY (source, current, title)
);
INSERT INTO "document_shingles" VALUES('upload:leave.md',1,'leave.md','["everyone"]',X'10298054EA0D2BE0B5B22602BA6A92EB330BBA7FDC2B037501E47E3CC5B39A2F');
INSERT INTO "document_shingles" VALUES('upload:pay.md',1,'pay.md','["group:hr"]',X'BE924B3D6C0FC6DFB5775392');
CREATE TABLE documents (
	source TEXT NOT NULL, 
	title TEXT NOT NULL, 
	audience TEXT NOT NULL, 
	passages INTEGER NOT NULL, 
	failures TEXT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	writer TEXT NOT NULL, 
	updated DOUBLE NOT NULL, 
	left_out TEXT DEFAULT '[]' NOT NULL, 
	reader_version INTEGER DEFAULT '0' NOT NULL, 
	PRIMARY KEY (source)
);
INSERT INTO "documents" VALUES('upload:leave.md','leave.md','["everyone"]',1,'[]','','13e9ec131f796ef757ddf57ee1467e86665ae98993010928ecf9fff2bc9f187c','',1772416800.0,'[]',1);
INSERT INTO "documents" VALUES('upload:pay.md','pay.md','["group:hr"]',1,'[]','','b087114b30cca4fc73fa54a6a43ca66b18b3df58feb1d0e57919268bd86973a5','',1772416800.0,'[]',1);
CREATE TABLE entries (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	collection TEXT NOT NULL, 
	parent TEXT NOT NULL, 
	title TEXT NOT NULL, 
	place TEXT NOT NULL, 
	text TEXT NOT NULL, 
	audience TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	context TEXT NOT NULL, 
	link TEXT DEFAULT '' NOT NULL
);
INSERT INTO "entries" VALUES(1,'documents','upload:leave.md','leave.md','年假','每位员工每年有12天带薪年假。','["everyone"]',1772416800.0,'leave
年假','');
INSERT INTO "entries" VALUES(2,'documents','upload:pay.md','pay.md','Pay','The salary ceiling is 48500.','["group:hr"]',1772416800.0,'pay
Pay','');
INSERT INTO "entries" VALUES(3,'facts','sim:ada','ada','','my locker is number 214','["person:sim:ada"]',1772416803.0,'locker number 214','');
INSERT INTO "entries" VALUES(5,'staff_replies','sim:bo','hana','','The shuttle bus leaves at 7:40.','["person:sim:hana"]',1772416805.0,'','');
INSERT INTO "entries" VALUES(6,'answers','handoff:1','an answer by hana','','The shuttle bus leaves at 7:40.','["everyone"]',1772416805.0,'When does the shuttle bus leave?','');
INSERT INTO "entries" VALUES(7,'history','sim:ada','ada','','年假有多少天？','["person:sim:ada"]',1772416800.0,'','');
INSERT INTO "entries" VALUES(8,'history','sim:ada','ada','','午饭35','["person:sim:ada"]',1772416801.0,'','');
INSERT INTO "entries" VALUES(9,'history','sim:ada','ada','','明天上午9点提醒我交房租','["person:sim:ada"]',1772416802.0,'','');
INSERT INTO "entries" VALUES(10,'history','sim:ada','ada','','remember that my locker is number 214','["person:sim:ada"]',1772416803.0,'','');
INSERT INTO "entries" VALUES(11,'history','sim:bo','bo','','When does the shuttle bus leave?','["person:sim:bo"]',1772416804.0,'','');
INSERT INTO "entries" VALUES(12,'history','sim:bo','bo','','Where can I park a bicycle?','["person:sim:bo"]',1772416805.0,'','');
CREATE TABLE entry_changes (
	collection TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	entry INTEGER NOT NULL, 
	added BOOLEAN NOT NULL, 
	stamp INTEGER NOT NULL, 
	PRIMARY KEY (collection, position)
)
 WITHOUT ROWID

;
INSERT INTO "entry_changes" VALUES('answers',1,4,1,627353452);
INSERT INTO "entry_changes" VALUES('answers',2,4,0,1472042744);
INSERT INTO "entry_changes" VALUES('answers',3,6,1,800637030);
INSERT INTO "entry_changes" VALUES('documents',1,1,1,1532468636);
INSERT INTO "entry_changes" VALUES('documents',2,2,1,1203086980);
INSERT INTO "entry_changes" VALUES('facts',1,3,1,1278399632);
INSERT INTO "entry_changes" VALUES('history',1,7,1,1525678792);
INSERT INTO "entry_changes" VALUES('history',2,8,1,1525678792);
INSERT INTO "entry_changes" VALUES('history',3,9,1,1525678792);
INSERT INTO "entry_changes" VALUES('history',4,10,1,1525678792);
INSERT INTO "entry_changes" VALUES('history',5,11,1,366737108);
INSERT INTO "entry_changes" VALUES('history',6,12,1,366737108);
INSERT INTO "entry_changes" VALUES('staff_replies',1,5,1,840687125);
CREATE TABLE entry_collections (
	name TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	size INTEGER NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "entry_collections" VALUES('documents',2,2);
INSERT INTO "entry_collections" VALUES('facts',1,1);
INSERT INTO "entry_collections" VALUES('answers',3,1);
INSERT INTO "entry_collections" VALUES('staff_replies',1,1);
INSERT INTO "entry_collections" VALUES('history',6,6);
CREATE TABLE evaluation_questions (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	question TEXT NOT NULL, 
	expected TEXT NOT NULL, 
	source TEXT NOT NULL, 
	asker TEXT NOT NULL, 
	result TEXT, 
	previous TEXT, 
	cited TEXT DEFAULT '' NOT NULL
);
CREATE TABLE evaluation_runs (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	at DOUBLE NOT NULL, 
	counts TEXT NOT NULL
);
CREATE TABLE exchanges (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	chat TEXT NOT NULL, 
	conversation INTEGER NOT NULL, 
	upto INTEGER NOT NULL, 
	reply INTEGER NOT NULL, 
	messages TEXT NOT NULL, 
	tokens INTEGER NOT NULL, 
	shown TEXT NOT NULL, 
	grounds TEXT, 
	is_summary BOOLEAN DEFAULT 0 NOT NULL
);
CREATE TABLE expectations (
	identity TEXT NOT NULL, 
	chat TEXT NOT NULL, 
	topic TEXT NOT NULL, 
	data TEXT NOT NULL, 
	until DOUBLE NOT NULL, 
	PRIMARY KEY (identity, chat)
);
INSERT INTO "expectations" VALUES('sim:ada','sim:ada','requests','{"about":{"memory":["7:aee"]},"changed":true}',1772418004.0);
CREATE TABLE facts (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	owner TEXT NOT NULL, 
	chat TEXT NOT NULL, 
	message INTEGER, 
	audience TEXT NOT NULL, 
	text TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	relation TEXT NOT NULL, 
	object TEXT NOT NULL, 
	slot TEXT NOT NULL, 
	core BOOLEAN NOT NULL, 
	since DOUBLE NOT NULL, 
	used DOUBLE NOT NULL, 
	strength DOUBLE NOT NULL, 
	fades DOUBLE, 
	until DOUBLE, 
	entry INTEGER, 
	subject_key TEXT NOT NULL, 
	object_key TEXT NOT NULL
);
INSERT INTO "facts" VALUES(1,'sim:ada','sim:ada',7,'["person:sim:ada"]','my locker is number 214','','locker','number 214','|locker|number 214',0,1772416803.0,1772416803.0,1.0,NULL,NULL,3,'','number 214');
CREATE TABLE feedback (
	trace INTEGER NOT NULL, 
	person TEXT NOT NULL, 
	good BOOLEAN NOT NULL, 
	note TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (trace, person)
);
CREATE TABLE flow_nodes (
	run INTEGER NOT NULL, 
	node TEXT NOT NULL, 
	place INTEGER NOT NULL, 
	type TEXT NOT NULL, 
	unsettled INTEGER NOT NULL, 
	fed INTEGER DEFAULT '0' NOT NULL, 
	state TEXT DEFAULT 'pending' NOT NULL, 
	generation INTEGER DEFAULT '0' NOT NULL, 
	failures INTEGER DEFAULT '0' NOT NULL, 
	due DOUBLE, 
	approval INTEGER, 
	started DOUBLE, 
	ended DOUBLE, 
	error TEXT DEFAULT '' NOT NULL, 
	choice TEXT DEFAULT '' NOT NULL, 
	PRIMARY KEY (run, node)
);
CREATE TABLE flow_runs (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	cause TEXT NOT NULL, 
	flow TEXT NOT NULL, 
	graph TEXT NOT NULL, 
	starter TEXT NOT NULL, 
	chat TEXT NOT NULL, 
	grounds TEXT, 
	report TEXT NOT NULL, 
	timeout DOUBLE, 
	deadline DOUBLE, 
	created DOUBLE NOT NULL, 
	at_terminal BOOLEAN DEFAULT 0 NOT NULL, 
	state TEXT DEFAULT 'running' NOT NULL, 
	ended DOUBLE, 
	error TEXT DEFAULT '' NOT NULL, 
	trial TEXT DEFAULT '' NOT NULL, 
	root INTEGER, 
	parent INTEGER, 
	parent_node TEXT, 
	item INTEGER
);
CREATE TABLE flow_specs (
	graph TEXT NOT NULL, 
	node TEXT NOT NULL, 
	spec TEXT NOT NULL, 
	PRIMARY KEY (graph, node)
);
CREATE TABLE flow_values (
	run INTEGER NOT NULL, 
	node TEXT NOT NULL, 
	port TEXT NOT NULL, 
	value TEXT, 
	grounds TEXT, 
	PRIMARY KEY (run, node, port)
);
CREATE TABLE flow_versions (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	flow TEXT NOT NULL, 
	suffix TEXT NOT NULL, 
	text TEXT NOT NULL, 
	saved DOUBLE NOT NULL, 
	found BOOLEAN NOT NULL
);
CREATE TABLE gaps (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	message INTEGER NOT NULL, 
	chat TEXT NOT NULL, 
	asker TEXT NOT NULL, 
	question TEXT NOT NULL, 
	wording TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	handoff INTEGER, 
	settled BOOLEAN DEFAULT 0 NOT NULL
);
INSERT INTO "gaps" VALUES(1,9,'sim:bo','sim:bo','When does the shuttle bus leave?','e700e561db1241b3468744b34da4b005',1772416804.0,1,0);
INSERT INTO "gaps" VALUES(2,18,'sim:bo','sim:bo','Where can I park a bicycle?','9142c7f3186ca2b1d64f13f710ac4ff3',1772416805.0,2,0);
CREATE TABLE granted_members (
	group_name TEXT NOT NULL, 
	identity TEXT NOT NULL, 
	PRIMARY KEY (group_name, identity), 
	FOREIGN KEY(identity) REFERENCES identities (identity) ON DELETE CASCADE
);
CREATE TABLE history_cursors (
	chat TEXT NOT NULL, 
	task TEXT NOT NULL, 
	message INTEGER NOT NULL, 
	PRIMARY KEY (chat, task)
);
INSERT INTO "history_cursors" VALUES('sim:ada','indexed',8);
INSERT INTO "history_cursors" VALUES('sim:ada','digested',8);
INSERT INTO "history_cursors" VALUES('sim:bo','indexed',20);
INSERT INTO "history_cursors" VALUES('sim:bo','digested',20);
INSERT INTO "history_cursors" VALUES('sim:hana','indexed',19);
INSERT INTO "history_cursors" VALUES('sim:hana','digested',19);
CREATE TABLE history_lines (
	message INTEGER NOT NULL, 
	entry INTEGER NOT NULL, 
	chat TEXT NOT NULL, 
	place INTEGER NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (message)
);
INSERT INTO "history_lines" VALUES(1,7,'sim:ada',1,1772416800.0);
INSERT INTO "history_lines" VALUES(3,8,'sim:ada',2,1772416801.0);
INSERT INTO "history_lines" VALUES(5,9,'sim:ada',3,1772416802.0);
INSERT INTO "history_lines" VALUES(7,10,'sim:ada',4,1772416803.0);
INSERT INTO "history_lines" VALUES(9,11,'sim:bo',1,1772416804.0);
INSERT INTO "history_lines" VALUES(18,12,'sim:bo',2,1772416805.0);
CREATE TABLE history_speakers (
	chat TEXT NOT NULL, 
	sender TEXT NOT NULL, 
	name TEXT NOT NULL, 
	PRIMARY KEY (chat, sender)
);
INSERT INTO "history_speakers" VALUES('sim:ada','sim:ada','ada');
INSERT INTO "history_speakers" VALUES('sim:bo','sim:bo','bo');
CREATE TABLE history_summaries (
	entry INTEGER NOT NULL, 
	chat TEXT NOT NULL, 
	conversation INTEGER NOT NULL, 
	first INTEGER NOT NULL, 
	last INTEGER NOT NULL, 
	PRIMARY KEY (entry)
);
CREATE TABLE identities (
	identity TEXT NOT NULL, 
	person TEXT NOT NULL, 
	name TEXT, 
	timezone TEXT, 
	owner BOOLEAN DEFAULT 0 NOT NULL, 
	browser_zone TEXT, 
	language TEXT, 
	granted TEXT, 
	departed BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (identity)
);
CREATE TABLE jobs (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	kind TEXT NOT NULL, 
	queue TEXT NOT NULL, 
	lane TEXT, 
	"key" TEXT, 
	payload TEXT NOT NULL, 
	state TEXT DEFAULT 'waiting' NOT NULL, 
	due DOUBLE NOT NULL, 
	latest DOUBLE NOT NULL, 
	created DOUBLE NOT NULL, 
	epoch INTEGER DEFAULT '0' NOT NULL, 
	failures INTEGER DEFAULT '0' NOT NULL, 
	replayed BOOLEAN DEFAULT 0 NOT NULL, 
	error TEXT DEFAULT '' NOT NULL, 
	holder TEXT DEFAULT '' NOT NULL, 
	background BOOLEAN DEFAULT 0 NOT NULL, 
	behind BOOLEAN DEFAULT 0 NOT NULL, 
	planned DOUBLE DEFAULT '0' NOT NULL
);
INSERT INTO "jobs" VALUES(8,'reminder','worker',NULL,'turn:5:0:0','{"reminder":"turn:5:0:0"}','waiting',1772499600.0,9e999,1772416803.0,0,0,0,'','',1,0,1772416803.0);
INSERT INTO "jobs" VALUES(26,'approval-expiry','worker',NULL,'2','{"approval":2}','waiting',1773021606.0,9e999,1772416806.0,0,0,0,'','',1,0,1772416806.0);
INSERT INTO "jobs" VALUES(30,'turn','worker','turn:sim:cy','sim:cy','{"chat":"sim:cy","immediate":false}','waiting',1772418607.0,1772418614.0,1772418606.0,0,0,0,'','',0,0,1772418606.0);
INSERT INTO "jobs" VALUES(31,'report','worker',NULL,'report','{}','waiting',1772419206.0,9e999,1772418606.0,0,0,0,'','',1,0,1772418606.0);
CREATE TABLE ledger (
	"key" TEXT NOT NULL, 
	identity TEXT NOT NULL, 
	day TEXT NOT NULL, 
	item TEXT NOT NULL, 
	amount TEXT NOT NULL, 
	currency TEXT NOT NULL, 
	category TEXT NOT NULL, 
	created DOUBLE NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "ledger" VALUES('turn:3:000','sim:ada','2026-03-02','午饭','35','CNY','food',1772416802.0);
CREATE TABLE ledger_budgets (
	identity TEXT NOT NULL, 
	category TEXT NOT NULL, 
	amount TEXT NOT NULL, 
	currency TEXT NOT NULL, 
	PRIMARY KEY (identity, category)
);
CREATE TABLE ledger_currencies (
	identity TEXT NOT NULL, 
	currency TEXT NOT NULL, 
	PRIMARY KEY (identity)
);
CREATE TABLE ledger_imported (
	identity TEXT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	entry TEXT NOT NULL, 
	source TEXT NOT NULL, 
	batch TEXT NOT NULL, 
	created DOUBLE NOT NULL, 
	PRIMARY KEY (identity, fingerprint)
);
CREATE TABLE lesson_grounds (
	handoff INTEGER NOT NULL, 
	entry INTEGER NOT NULL, 
	PRIMARY KEY (handoff, entry)
);
CREATE TABLE lessons (
	handoff INTEGER NOT NULL, 
	question TEXT NOT NULL, 
	answer TEXT NOT NULL, 
	asker TEXT NOT NULL, 
	author TEXT NOT NULL, 
	author_name TEXT NOT NULL, 
	language TEXT NOT NULL, 
	audience TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	withheld BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (handoff)
);
INSERT INTO "lessons" VALUES(1,'When does the shuttle bus leave?','The shuttle bus leaves at 7:40.','sim:bo','sim:hana','hana','en','["everyone"]',1772416805.0,0);
CREATE TABLE link_attempts (
	account TEXT NOT NULL, 
	count INTEGER NOT NULL, 
	until DOUBLE NOT NULL, 
	PRIMARY KEY (account)
);
CREATE TABLE link_codes (
	selector TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	issuer TEXT NOT NULL, 
	until DOUBLE NOT NULL, 
	attempts INTEGER DEFAULT '0' NOT NULL, 
	claimant TEXT, 
	PRIMARY KEY (selector)
);
CREATE TABLE list_items (
	"key" TEXT NOT NULL, 
	chat TEXT NOT NULL, 
	list TEXT NOT NULL, 
	text TEXT NOT NULL, 
	identity TEXT NOT NULL, 
	created DOUBLE NOT NULL, 
	PRIMARY KEY ("key")
);
CREATE TABLE listings (
	kind TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	blocked BOOLEAN NOT NULL, 
	until DOUBLE, 
	PRIMARY KEY (kind, subject, blocked)
);
CREATE TABLE media_texts (
	hash TEXT NOT NULL, 
	method TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (hash, method)
);
CREATE TABLE messages (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	chat TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	role TEXT NOT NULL, 
	sender TEXT DEFAULT '' NOT NULL, 
	sender_name TEXT DEFAULT '' NOT NULL, 
	text TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	state TEXT NOT NULL, 
	details TEXT NOT NULL, 
	conversation INTEGER, 
	trace INTEGER, 
	parts_sent INTEGER DEFAULT '0' NOT NULL
);
INSERT INTO "messages" VALUES(1,'sim:ada','m1','user','sim:ada','ada','年假有多少天？',1772416800.0,'done','{}',1,1,0);
INSERT INTO "messages" VALUES(2,'sim:ada','c9411ef6cf871b59b090eabb3641fea2','assistant','','','每位员工每年有12天带薪年假。

来源：leave.md · 年假',1772416801.0,'sent','{"reply_to":"m1","buttons":[{"label":"有帮助","command":"/good #1","optional":true},{"label":"没帮助","command":"/bad #1","optional":true}],"grounds":{"entries":[1],"audiences":[]}}',1,1,1);
INSERT INTO "messages" VALUES(3,'sim:ada','m2','user','sim:ada','ada','午饭35',1772416801.0,'done','{}',1,2,0);
INSERT INTO "messages" VALUES(4,'sim:ada','91d73899356203d8a2082951677f80c4','assistant','','','已记账：2026-03-02 · 午饭 · 35.00 CNY (餐饮)

时区：Asia/Shanghai。如果你在别处，请发送 /timezone 加城市名。',1772416802.0,'sent','{"reply_to":"m2","grounds":{"entries":[],"audiences":[["person:sim:ada"]]}}',1,2,1);
INSERT INTO "messages" VALUES(5,'sim:ada','m3','user','sim:ada','ada','明天上午9点提醒我交房租',1772416802.0,'done','{}',1,3,0);
INSERT INTO "messages" VALUES(6,'sim:ada','f6ff652af3c19afedadc1189007acc06','assistant','','','已设置提醒：2026-03-03 周二 09:00 · 交房租

时区：Asia/Shanghai。如果你在别处，请发送 /timezone 加城市名。',1772416803.0,'sent','{"reply_to":"m3"}',1,3,1);
INSERT INTO "messages" VALUES(7,'sim:ada','m4','user','sim:ada','ada','remember that my locker is number 214',1772416803.0,'done','{}',1,4,0);
INSERT INTO "messages" VALUES(8,'sim:ada','34e4b87e554ad09a847c3a7ec691a07e','assistant','','','I will remember that: my locker is number 214',1772416804.0,'sent','{"reply_to":"m4","grounds":{"entries":[],"audiences":[["person:sim:ada"]]}}',1,4,1);
INSERT INTO "messages" VALUES(9,'sim:bo','m5','user','sim:bo','bo','When does the shuttle bus leave?',1772416804.0,'done','{}',1,5,0);
INSERT INTO "messages" VALUES(10,'sim:hana','942ab0132c7ba37d17db5d08597d874d','assistant','','','**Question 1**

bo (sim:bo) asks:

> When does the shuttle bus leave?

Reply /answer 1 with your answer, or /close 1.',1772416805.0,'sent','{}',NULL,NULL,1);
INSERT INTO "messages" VALUES(11,'sim:bo','0b69c91dfb1a4c97283ff1eb125957ea','assistant','','','I don''t know: I found nothing on that in the documents.

I have passed your question to a colleague, and will bring you the answer.',1772416805.0,'sent','{"reply_to":"m5"}',1,5,1);
INSERT INTO "messages" VALUES(12,'sim:hana','m6','user','sim:hana','hana','/answer 1 The shuttle bus leaves at 7:40.',1772416805.0,'done','{"immediate":true}',1,6,0);
INSERT INTO "messages" VALUES(13,'sim:bo','897a579f8b9cde683927d9365a64e48a','assistant','','','hana answers “When does the shuttle bus leave?”:

The shuttle bus leaves at 7:40.',1772416805.0,'sent','{"reply_to":"m5"}',1,NULL,1);
INSERT INTO "messages" VALUES(15,'sim:hana','0439799748493150e2af42ccb80cce7a','assistant','','','Answer 1 is saved for the asker only. If nothing in it is personal, give it to whoever asks later: /share 1 everyone',1772416805.0,'sent','{"buttons":[{"label":"Share with everyone","command":"/share 1 everyone","optional":false}]}',1,NULL,1);
INSERT INTO "messages" VALUES(16,'sim:hana','m7','user','sim:hana','hana','/share 1 everyone',1772416805.0,'done','{"immediate":true}',1,7,0);
INSERT INTO "messages" VALUES(17,'sim:hana','bb5af7e272e63f58536126c49f4e5629','assistant','','','Answer 1 is now for: everyone.',1772416805.0,'sent','{"reply_to":"m7"}',1,7,1);
INSERT INTO "messages" VALUES(18,'sim:bo','m8','user','sim:bo','bo','Where can I park a bicycle?',1772416805.0,'done','{}',1,8,0);
INSERT INTO "messages" VALUES(19,'sim:hana','a5fad4061b3570a70a6278da0165334b','assistant','','','**Question 2**

bo (sim:bo) asks:

> Where can I park a bicycle?

Reply /answer 2 with your answer, or /close 2.',1772416806.0,'sent','{}',NULL,NULL,1);
INSERT INTO "messages" VALUES(20,'sim:bo','b391b64a1444b5b2f21d949f7dbbae50','assistant','','','I don''t know: I found nothing on that in the documents.

I have passed your question to a colleague, and will bring you the answer.',1772416806.0,'sent','{"reply_to":"m8"}',1,8,1);
INSERT INTO "messages" VALUES(21,'sim:cy','m9','user','sim:cy','cy','年假有多少天？',1772418606.0,'waiting','{}',NULL,NULL,0);
CREATE TABLE notes (
	owner TEXT NOT NULL, 
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (owner, name)
);
INSERT INTO "notes" VALUES('plugins','guards','directory drafts masking rules');
INSERT INTO "notes" VALUES('upkeep','prune','1772416801.0');
INSERT INTO "notes" VALUES('activity','turns summed','8');
INSERT INTO "notes" VALUES('activity','summed until','1772417340.0');
CREATE TABLE paces (
	subject TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	free_at DOUBLE NOT NULL, 
	told BOOLEAN NOT NULL, 
	PRIMARY KEY (subject, kind)
);
INSERT INTO "paces" VALUES('sim:ada','person',1772416808.0,0);
INSERT INTO "paces" VALUES('sim:bo','person',1772416808.0,0);
INSERT INTO "paces" VALUES('sim:hana','person',1772416809.0,0);
CREATE TABLE pauses (
	chat TEXT NOT NULL, 
	person TEXT NOT NULL, 
	until DOUBLE NOT NULL, 
	handoff INTEGER, 
	PRIMARY KEY (chat, person)
);
CREATE TABLE pins (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	at DOUBLE NOT NULL, 
	traces TEXT NOT NULL
);
CREATE TABLE plans (
	person TEXT NOT NULL, 
	scope TEXT NOT NULL, 
	items TEXT NOT NULL, 
	PRIMARY KEY (person, scope)
);
CREATE TABLE plugin_tables (
	name TEXT NOT NULL, 
	plugin TEXT NOT NULL, 
	version INTEGER NOT NULL, 
	columns TEXT NOT NULL, 
	policy TEXT NOT NULL, 
	ddl TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "plugin_tables" VALUES('directory_handles','directory',0,'{"directory":"text","member":"text","handle":"text","groups":"json","present":"boolean"}','{"person":["handle"],"rewind":"kept","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE directory_handles (directory TEXT NOT NULL, member TEXT NOT NULL, handle TEXT NOT NULL, groups TEXT NOT NULL, present BOOLEAN NOT NULL, PRIMARY KEY (directory, member, handle)\n)"],"postgresql":["CREATE TABLE \"directory_handles\" (\"directory\" TEXT COLLATE \"C\" NOT NULL, \"member\" TEXT COLLATE \"C\" NOT NULL, \"handle\" TEXT COLLATE \"C\" NOT NULL, \"groups\" TEXT COLLATE \"C\" NOT NULL, \"present\" BOOLEAN NOT NULL, PRIMARY KEY (\"directory\", \"member\", \"handle\")\n)"]}');
INSERT INTO "plugin_tables" VALUES('streams','groups',0,'{"chat":"text","sender":"text","state":"json"}','{"person":["sender","chat"],"rewind":"momentary","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE streams (chat TEXT NOT NULL, sender TEXT NOT NULL, state TEXT NOT NULL, PRIMARY KEY (chat, sender)\n)","CREATE INDEX ix_streams_sender ON streams (sender)"],"postgresql":["CREATE TABLE \"streams\" (\"chat\" TEXT COLLATE \"C\" NOT NULL, \"sender\" TEXT COLLATE \"C\" NOT NULL, \"state\" TEXT COLLATE \"C\" NOT NULL, PRIMARY KEY (\"chat\", \"sender\")\n)","CREATE INDEX \"ix_streams_sender\" ON \"streams\" (\"sender\")"]}');
INSERT INTO "plugin_tables" VALUES('feedback','handoff',1,'{"trace":"integer","person":"text","good":"boolean","note":"text","at":"float"}','{"person":["person"],"rewind":"kept","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE feedback (trace INTEGER NOT NULL, person TEXT NOT NULL, good BOOLEAN NOT NULL, note TEXT NOT NULL, at DOUBLE NOT NULL, PRIMARY KEY (trace, person)\n)","CREATE INDEX ix_feedback_person ON feedback (person)"],"postgresql":["CREATE TABLE \"feedback\" (\"trace\" BIGINT NOT NULL, \"person\" TEXT COLLATE \"C\" NOT NULL, \"good\" BOOLEAN NOT NULL, \"note\" TEXT COLLATE \"C\" NOT NULL, \"at\" DOUBLE PRECISION NOT NULL, PRIMARY KEY (\"trace\", \"person\")\n)","CREATE INDEX \"ix_feedback_person\" ON \"feedback\" (\"person\")"]}');
INSERT INTO "plugin_tables" VALUES('pauses','handoff',1,'{"chat":"text","person":"text","until":"float","handoff":"integer"}','{"person":["person","chat"],"rewind":"momentary","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE pauses (chat TEXT NOT NULL, person TEXT NOT NULL, until DOUBLE NOT NULL, handoff INTEGER, PRIMARY KEY (chat, person)\n)"],"postgresql":["CREATE TABLE \"pauses\" (\"chat\" TEXT COLLATE \"C\" NOT NULL, \"person\" TEXT COLLATE \"C\" NOT NULL, \"until\" DOUBLE PRECISION NOT NULL, \"handoff\" BIGINT, PRIMARY KEY (\"chat\", \"person\")\n)"]}');
INSERT INTO "plugin_tables" VALUES('lessons','handoff',1,'{"handoff":"integer","question":"text","answer":"text","asker":"text","author":"text","author_name":"text","language":"text","audience":"text","at":"float","withheld":"boolean"}','{"person":["asker","author"],"rewind":"at","parents":{},"entry":"","entry_parents":{"answers":"handoff:{handoff}"},"unless":""}','{"sqlite":["CREATE TABLE lessons (handoff INTEGER NOT NULL, question TEXT NOT NULL, answer TEXT NOT NULL, asker TEXT NOT NULL, author TEXT NOT NULL, author_name TEXT NOT NULL, language TEXT NOT NULL, audience TEXT NOT NULL, at DOUBLE NOT NULL, withheld BOOLEAN DEFAULT 0 NOT NULL, PRIMARY KEY (handoff)\n)","CREATE INDEX ix_lessons_asker ON lessons (asker)","CREATE INDEX ix_lessons_author ON lessons (author)"],"postgresql":["CREATE TABLE \"lessons\" (\"handoff\" BIGINT NOT NULL, \"question\" TEXT COLLATE \"C\" NOT NULL, \"answer\" TEXT COLLATE \"C\" NOT NULL, \"asker\" TEXT COLLATE \"C\" NOT NULL, \"author\" TEXT COLLATE \"C\" NOT NULL, \"author_name\" TEXT COLLATE \"C\" NOT NULL, \"language\" TEXT COLLATE \"C\" NOT NULL, \"audience\" TEXT COLLATE \"C\" NOT NULL, \"at\" DOUBLE PRECISION NOT NULL, \"withheld\" BOOLEAN DEFAULT false NOT NULL, PRIMARY KEY (\"handoff\")\n)","CREATE INDEX \"ix_lessons_asker\" ON \"lessons\" (\"asker\")","CREATE INDEX \"ix_lessons_author\" ON \"lessons\" (\"author\")"]}');
INSERT INTO "plugin_tables" VALUES('lesson_grounds','handoff',1,'{"handoff":"integer","entry":"integer"}','{"person":[],"rewind":"kept","parents":{"handoff":"lessons.handoff"},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE lesson_grounds (handoff INTEGER NOT NULL, entry INTEGER NOT NULL, PRIMARY KEY (handoff, entry)\n)"],"postgresql":["CREATE TABLE \"lesson_grounds\" (\"handoff\" BIGINT NOT NULL, \"entry\" BIGINT NOT NULL, PRIMARY KEY (\"handoff\", \"entry\")\n)"]}');
INSERT INTO "plugin_tables" VALUES('staff_replies','handoff',1,'{"message":"integer","entry":"integer","author":"text","asker":"text","at":"float"}','{"person":["author","asker"],"rewind":"at","parents":{"message":"messages.id"},"entry":"entry","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE staff_replies (message INTEGER NOT NULL, entry INTEGER NOT NULL, author TEXT NOT NULL, asker TEXT NOT NULL, at DOUBLE NOT NULL, PRIMARY KEY (message)\n)","CREATE INDEX ix_staff_replies_entry ON staff_replies (entry)"],"postgresql":["CREATE TABLE \"staff_replies\" (\"message\" BIGINT NOT NULL, \"entry\" BIGINT NOT NULL, \"author\" TEXT COLLATE \"C\" NOT NULL, \"asker\" TEXT COLLATE \"C\" NOT NULL, \"at\" DOUBLE PRECISION NOT NULL, PRIMARY KEY (\"message\")\n)","CREATE INDEX \"ix_staff_replies_entry\" ON \"staff_replies\" (\"entry\")"]}');
INSERT INTO "plugin_tables" VALUES('documents','knowledge',2,'{"source":"text","title":"text","audience":"text","passages":"integer","failures":"json","fingerprint":"text","digest":"text","writer":"text","updated":"float","left_out":"json","reader_version":"integer"}','{"person":[],"rewind":"kept","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE documents (source TEXT NOT NULL, title TEXT NOT NULL, audience TEXT NOT NULL, passages INTEGER NOT NULL, failures TEXT NOT NULL, fingerprint TEXT NOT NULL, digest TEXT NOT NULL, writer TEXT NOT NULL, updated DOUBLE NOT NULL, left_out TEXT DEFAULT ''[]'' NOT NULL, reader_version INTEGER DEFAULT ''0'' NOT NULL, PRIMARY KEY (source)\n)"],"postgresql":["CREATE TABLE \"documents\" (\"source\" TEXT COLLATE \"C\" NOT NULL, \"title\" TEXT COLLATE \"C\" NOT NULL, \"audience\" TEXT COLLATE \"C\" NOT NULL, \"passages\" BIGINT NOT NULL, \"failures\" TEXT COLLATE \"C\" NOT NULL, \"fingerprint\" TEXT COLLATE \"C\" NOT NULL, \"digest\" TEXT COLLATE \"C\" NOT NULL, \"writer\" TEXT COLLATE \"C\" NOT NULL, \"updated\" DOUBLE PRECISION NOT NULL, \"left_out\" TEXT COLLATE \"C\" DEFAULT ''[]'' NOT NULL, \"reader_version\" BIGINT DEFAULT ''0'' NOT NULL, PRIMARY KEY (\"source\")\n)"]}');
INSERT INTO "plugin_tables" VALUES('document_places','knowledge',2,'{"source":"text","audience":"text","watched":"boolean","identity":"text","problem":"text","member":"text"}','{"person":[],"rewind":"kept","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE document_places (source TEXT NOT NULL, audience TEXT, watched BOOLEAN DEFAULT 0 NOT NULL, identity TEXT DEFAULT '''' NOT NULL, problem TEXT DEFAULT '''' NOT NULL, member TEXT DEFAULT '''' NOT NULL, PRIMARY KEY (source)\n)"],"postgresql":["CREATE TABLE \"document_places\" (\"source\" TEXT COLLATE \"C\" NOT NULL, \"audience\" TEXT COLLATE \"C\", \"watched\" BOOLEAN DEFAULT false NOT NULL, \"identity\" TEXT COLLATE \"C\" DEFAULT '''' NOT NULL, \"problem\" TEXT COLLATE \"C\" DEFAULT '''' NOT NULL, \"member\" TEXT COLLATE \"C\" DEFAULT '''' NOT NULL, PRIMARY KEY (\"source\")\n)"]}');
INSERT INTO "plugin_tables" VALUES('document_quarantines','knowledge',2,'{"source":"text","audience":"text","original":"text"}','{"person":[],"rewind":"kept","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE document_quarantines (source TEXT NOT NULL, audience TEXT NOT NULL, original TEXT NOT NULL, PRIMARY KEY (source)\n)"],"postgresql":["CREATE TABLE \"document_quarantines\" (\"source\" TEXT COLLATE \"C\" NOT NULL, \"audience\" TEXT COLLATE \"C\" NOT NULL, \"original\" TEXT COLLATE \"C\" NOT NULL, PRIMARY KEY (\"source\")\n)"]}');
INSERT INTO "plugin_tables" VALUES('evaluation_questions','knowledge',2,'{"id":"id","question":"text","expected":"text","source":"text","asker":"text","result":"text","previous":"text","cited":"text"}','{"person":["asker"],"rewind":"kept","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE evaluation_questions (id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, question TEXT NOT NULL, expected TEXT NOT NULL, source TEXT NOT NULL, asker TEXT NOT NULL, result TEXT, previous TEXT, cited TEXT DEFAULT '''' NOT NULL\n)"],"postgresql":["CREATE TABLE \"evaluation_questions\" (\"id\" BIGSERIAL NOT NULL, \"question\" TEXT COLLATE \"C\" NOT NULL, \"expected\" TEXT COLLATE \"C\" NOT NULL, \"source\" TEXT COLLATE \"C\" NOT NULL, \"asker\" TEXT COLLATE \"C\" NOT NULL, \"result\" TEXT COLLATE \"C\", \"previous\" TEXT COLLATE \"C\", \"cited\" TEXT COLLATE \"C\" DEFAULT '''' NOT NULL, PRIMARY KEY (\"id\")\n)"]}');
INSERT INTO "plugin_tables" VALUES('evaluation_runs','knowledge',2,'{"id":"id","at":"float","counts":"json"}','{"person":[],"rewind":"kept","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE evaluation_runs (id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, at DOUBLE NOT NULL, counts TEXT NOT NULL\n)"],"postgresql":["CREATE TABLE \"evaluation_runs\" (\"id\" BIGSERIAL NOT NULL, \"at\" DOUBLE PRECISION NOT NULL, \"counts\" TEXT COLLATE \"C\" NOT NULL, PRIMARY KEY (\"id\")\n)"]}');
INSERT INTO "plugin_tables" VALUES('gaps','knowledge',2,'{"id":"id","message":"integer","chat":"text","asker":"text","question":"text","wording":"text","at":"float","handoff":"integer","settled":"boolean"}','{"person":["asker"],"rewind":"at","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE gaps (id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, message INTEGER NOT NULL, chat TEXT NOT NULL, asker TEXT NOT NULL, question TEXT NOT NULL, wording TEXT NOT NULL, at DOUBLE NOT NULL, handoff INTEGER, settled BOOLEAN DEFAULT 0 NOT NULL\n)","CREATE INDEX ix_gaps_asker ON gaps (asker)","CREATE INDEX ix_gaps_at ON gaps (at)","CREATE INDEX ix_gaps_handoff ON gaps (handoff)","CREATE UNIQUE INDEX ix_gaps_message ON gaps (message)","CREATE INDEX ix_gaps_wording ON gaps (wording)"],"postgresql":["CREATE TABLE \"gaps\" (\"id\" BIGSERIAL NOT NULL, \"message\" BIGINT NOT NULL, \"chat\" TEXT COLLATE \"C\" NOT NULL, \"asker\" TEXT COLLATE \"C\" NOT NULL, \"question\" TEXT COLLATE \"C\" NOT NULL, \"wording\" TEXT COLLATE \"C\" NOT NULL, \"at\" DOUBLE PRECISION NOT NULL, \"handoff\" BIGINT, \"settled\" BOOLEAN DEFAULT false NOT NULL, PRIMARY KEY (\"id\")\n)","CREATE INDEX \"ix_gaps_asker\" ON \"gaps\" (\"asker\")","CREATE INDEX \"ix_gaps_at\" ON \"gaps\" (\"at\")","CREATE INDEX \"ix_gaps_handoff\" ON \"gaps\" (\"handoff\")","CREATE UNIQUE INDEX \"ix_gaps_message\" ON \"gaps\" (\"message\")","CREATE INDEX \"ix_gaps_wording\" ON \"gaps\" (\"wording\")"]}');
INSERT INTO "plugin_tables" VALUES('document_readings','knowledge',2,'{"source":"text","title":"text","pages_read":"integer","pages":"integer","at":"float"}','{"person":[],"rewind":"momentary","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE document_readings (source TEXT NOT NULL, title TEXT NOT NULL, pages_read INTEGER NOT NULL, pages INTEGER NOT NULL, at DOUBLE NOT NULL, PRIMARY KEY (source)\n)"],"postgresql":["CREATE TABLE \"document_readings\" (\"source\" TEXT COLLATE \"C\" NOT NULL, \"title\" TEXT COLLATE \"C\" NOT NULL, \"pages_read\" BIGINT NOT NULL, \"pages\" BIGINT NOT NULL, \"at\" DOUBLE PRECISION NOT NULL, PRIMARY KEY (\"source\")\n)"]}');
INSERT INTO "plugin_tables" VALUES('document_shingles','knowledge',2,'{"source":"text","current":"boolean","title":"text","audience":"text","hashes":"bytes"}','{"person":[],"rewind":"kept","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE document_shingles (source TEXT NOT NULL, current BOOLEAN NOT NULL, title TEXT NOT NULL, audience TEXT NOT NULL, hashes BLOB NOT NULL, PRIMARY KEY (source, current, title)\n)"],"postgresql":["CREATE TABLE \"document_shingles\" (\"source\" TEXT COLLATE \"C\" NOT NULL, \"current\" BOOLEAN NOT NULL, \"title\" TEXT COLLATE \"C\" NOT NULL, \"audience\" TEXT COLLATE \"C\" NOT NULL, \"hashes\" BYTEA NOT NULL, PRIMARY KEY (\"source\", \"current\", \"title\")\n)"]}');
INSERT INTO "plugin_tables" VALUES('ledger','ledger',2,'{"key":"text","identity":"text","day":"text","item":"text","amount":"text","currency":"text","category":"text","created":"float"}','{"person":["identity"],"rewind":"created","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE ledger (\"key\" TEXT NOT NULL, identity TEXT NOT NULL, day TEXT NOT NULL, item TEXT NOT NULL, amount TEXT NOT NULL, currency TEXT NOT NULL, category TEXT NOT NULL, created DOUBLE NOT NULL, PRIMARY KEY (\"key\")\n)","CREATE INDEX ix_ledger_identity_created ON ledger (identity, created)","CREATE INDEX ix_ledger_identity_day ON ledger (identity, day)"],"postgresql":["CREATE TABLE \"ledger\" (\"key\" TEXT COLLATE \"C\" NOT NULL, \"identity\" TEXT COLLATE \"C\" NOT NULL, \"day\" TEXT COLLATE \"C\" NOT NULL, \"item\" TEXT COLLATE \"C\" NOT NULL, \"amount\" TEXT COLLATE \"C\" NOT NULL, \"currency\" TEXT COLLATE \"C\" NOT NULL, \"category\" TEXT COLLATE \"C\" NOT NULL, \"created\" DOUBLE PRECISION NOT NULL, PRIMARY KEY (\"key\")\n)","CREATE INDEX \"ix_ledger_identity_created\" ON \"ledger\" (\"identity\", \"created\")","CREATE INDEX \"ix_ledger_identity_day\" ON \"ledger\" (\"identity\", \"day\")"]}');
INSERT INTO "plugin_tables" VALUES('ledger_currencies','ledger',2,'{"identity":"text","currency":"text"}','{"person":["identity"],"rewind":"kept","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE ledger_currencies (identity TEXT NOT NULL, currency TEXT NOT NULL, PRIMARY KEY (identity)\n)"],"postgresql":["CREATE TABLE \"ledger_currencies\" (\"identity\" TEXT COLLATE \"C\" NOT NULL, \"currency\" TEXT COLLATE \"C\" NOT NULL, PRIMARY KEY (\"identity\")\n)"]}');
INSERT INTO "plugin_tables" VALUES('ledger_imported','ledger',2,'{"identity":"text","fingerprint":"text","entry":"text","source":"text","batch":"text","created":"float"}','{"person":["identity"],"rewind":"created","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE ledger_imported (identity TEXT NOT NULL, fingerprint TEXT NOT NULL, entry TEXT NOT NULL, source TEXT NOT NULL, batch TEXT NOT NULL, created DOUBLE NOT NULL, PRIMARY KEY (identity, fingerprint)\n)"],"postgresql":["CREATE TABLE \"ledger_imported\" (\"identity\" TEXT COLLATE \"C\" NOT NULL, \"fingerprint\" TEXT COLLATE \"C\" NOT NULL, \"entry\" TEXT COLLATE \"C\" NOT NULL, \"source\" TEXT COLLATE \"C\" NOT NULL, \"batch\" TEXT COLLATE \"C\" NOT NULL, \"created\" DOUBLE PRECISION NOT NULL, PRIMARY KEY (\"identity\", \"fingerprint\")\n)"]}');
INSERT INTO "plugin_tables" VALUES('ledger_budgets','ledger',2,'{"identity":"text","category":"text","amount":"text","currency":"text"}','{"person":["identity"],"rewind":"kept","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE ledger_budgets (identity TEXT NOT NULL, category TEXT NOT NULL, amount TEXT NOT NULL, currency TEXT NOT NULL, PRIMARY KEY (identity, category)\n)"],"postgresql":["CREATE TABLE \"ledger_budgets\" (\"identity\" TEXT COLLATE \"C\" NOT NULL, \"category\" TEXT COLLATE \"C\" NOT NULL, \"amount\" TEXT COLLATE \"C\" NOT NULL, \"currency\" TEXT COLLATE \"C\" NOT NULL, PRIMARY KEY (\"identity\", \"category\")\n)"]}');
INSERT INTO "plugin_tables" VALUES('list_items','lists',0,'{"key":"text","chat":"text","list":"text","text":"text","identity":"text","created":"float"}','{"person":["identity"],"rewind":"created","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE list_items (\"key\" TEXT NOT NULL, chat TEXT NOT NULL, list TEXT NOT NULL, text TEXT NOT NULL, identity TEXT NOT NULL, created DOUBLE NOT NULL, PRIMARY KEY (\"key\")\n)","CREATE INDEX ix_list_items_chat ON list_items (chat)","CREATE INDEX ix_list_items_identity ON list_items (identity)"],"postgresql":["CREATE TABLE \"list_items\" (\"key\" TEXT COLLATE \"C\" NOT NULL, \"chat\" TEXT COLLATE \"C\" NOT NULL, \"list\" TEXT COLLATE \"C\" NOT NULL, \"text\" TEXT COLLATE \"C\" NOT NULL, \"identity\" TEXT COLLATE \"C\" NOT NULL, \"created\" DOUBLE PRECISION NOT NULL, PRIMARY KEY (\"key\")\n)","CREATE INDEX \"ix_list_items_chat\" ON \"list_items\" (\"chat\")","CREATE INDEX \"ix_list_items_identity\" ON \"list_items\" (\"identity\")"]}');
INSERT INTO "plugin_tables" VALUES('facts','memory',0,'{"id":"id","owner":"text","chat":"text","message":"integer","audience":"text","text":"text","subject":"text","relation":"text","object":"text","slot":"text","core":"boolean","since":"float","used":"float","strength":"float","fades":"float","until":"float","entry":"integer","subject_key":"text","object_key":"text"}','{"person":["owner"],"rewind":"since","parents":{"message":"messages.id"},"entry":"entry","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE facts (id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, owner TEXT NOT NULL, chat TEXT NOT NULL, message INTEGER, audience TEXT NOT NULL, text TEXT NOT NULL, subject TEXT NOT NULL, relation TEXT NOT NULL, object TEXT NOT NULL, slot TEXT NOT NULL, core BOOLEAN NOT NULL, since DOUBLE NOT NULL, used DOUBLE NOT NULL, strength DOUBLE NOT NULL, fades DOUBLE, until DOUBLE, entry INTEGER, subject_key TEXT NOT NULL, object_key TEXT NOT NULL\n)","CREATE INDEX ix_facts_chat ON facts (chat)","CREATE INDEX ix_facts_entry ON facts (entry)","CREATE INDEX ix_facts_fades ON facts (fades)","CREATE INDEX ix_facts_message ON facts (message)","CREATE INDEX ix_facts_owner_slot ON facts (owner, slot)"],"postgresql":["CREATE TABLE \"facts\" (\"id\" BIGSERIAL NOT NULL, \"owner\" TEXT COLLATE \"C\" NOT NULL, \"chat\" TEXT COLLATE \"C\" NOT NULL, \"message\" BIGINT, \"audience\" TEXT COLLATE \"C\" NOT NULL, \"text\" TEXT COLLATE \"C\" NOT NULL, \"subject\" TEXT COLLATE \"C\" NOT NULL, \"relation\" TEXT COLLATE \"C\" NOT NULL, \"object\" TEXT COLLATE \"C\" NOT NULL, \"slot\" TEXT COLLATE \"C\" NOT NULL, \"core\" BOOLEAN NOT NULL, \"since\" DOUBLE PRECISION NOT NULL, \"used\" DOUBLE PRECISION NOT NULL, \"strength\" DOUBLE PRECISION NOT NULL, \"fades\" DOUBLE PRECISION, \"until\" DOUBLE PRECISION, \"entry\" BIGINT, \"subject_key\" TEXT COLLATE \"C\" NOT NULL, \"object_key\" TEXT COLLATE \"C\" NOT NULL, PRIMARY KEY (\"id\")\n)","CREATE INDEX \"ix_facts_chat\" ON \"facts\" (\"chat\")","CREATE INDEX \"ix_facts_entry\" ON \"facts\" (\"entry\")","CREATE INDEX \"ix_facts_fades\" ON \"facts\" (\"fades\")","CREATE INDEX \"ix_facts_message\" ON \"facts\" (\"message\")","CREATE INDEX \"ix_facts_owner_slot\" ON \"facts\" (\"owner\", \"slot\")"]}');
INSERT INTO "plugin_tables" VALUES('history_lines','memory',0,'{"message":"integer","entry":"integer","chat":"text","place":"integer","at":"float"}','{"person":["chat"],"rewind":"at","parents":{"message":"messages.id"},"entry":"entry","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE history_lines (message INTEGER NOT NULL, entry INTEGER NOT NULL, chat TEXT NOT NULL, place INTEGER NOT NULL, at DOUBLE NOT NULL, PRIMARY KEY (message)\n)","CREATE INDEX ix_history_lines_chat_at ON history_lines (chat, at)","CREATE INDEX ix_history_lines_chat_place ON history_lines (chat, place)","CREATE INDEX ix_history_lines_entry ON history_lines (entry)"],"postgresql":["CREATE TABLE \"history_lines\" (\"message\" BIGINT NOT NULL, \"entry\" BIGINT NOT NULL, \"chat\" TEXT COLLATE \"C\" NOT NULL, \"place\" BIGINT NOT NULL, \"at\" DOUBLE PRECISION NOT NULL, PRIMARY KEY (\"message\")\n)","CREATE INDEX \"ix_history_lines_chat_at\" ON \"history_lines\" (\"chat\", \"at\")","CREATE INDEX \"ix_history_lines_chat_place\" ON \"history_lines\" (\"chat\", \"place\")","CREATE INDEX \"ix_history_lines_entry\" ON \"history_lines\" (\"entry\")"]}');
INSERT INTO "plugin_tables" VALUES('history_speakers','memory',0,'{"chat":"text","sender":"text","name":"text"}','{"person":["sender","chat"],"rewind":"kept","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE history_speakers (chat TEXT NOT NULL, sender TEXT NOT NULL, name TEXT NOT NULL, PRIMARY KEY (chat, sender)\n)","CREATE INDEX ix_history_speakers_sender ON history_speakers (sender)"],"postgresql":["CREATE TABLE \"history_speakers\" (\"chat\" TEXT COLLATE \"C\" NOT NULL, \"sender\" TEXT COLLATE \"C\" NOT NULL, \"name\" TEXT COLLATE \"C\" NOT NULL, PRIMARY KEY (\"chat\", \"sender\")\n)","CREATE INDEX \"ix_history_speakers_sender\" ON \"history_speakers\" (\"sender\")"]}');
INSERT INTO "plugin_tables" VALUES('history_cursors','memory',0,'{"chat":"text","task":"text","message":"integer"}','{"person":["chat"],"rewind":"kept","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE history_cursors (chat TEXT NOT NULL, task TEXT NOT NULL, message INTEGER NOT NULL, PRIMARY KEY (chat, task)\n)"],"postgresql":["CREATE TABLE \"history_cursors\" (\"chat\" TEXT COLLATE \"C\" NOT NULL, \"task\" TEXT COLLATE \"C\" NOT NULL, \"message\" BIGINT NOT NULL, PRIMARY KEY (\"chat\", \"task\")\n)"]}');
INSERT INTO "plugin_tables" VALUES('history_summaries','memory',0,'{"entry":"integer","chat":"text","conversation":"integer","first":"integer","last":"integer"}','{"person":["chat"],"rewind":"kept","parents":{"first":"messages.id","last":"messages.id"},"entry":"entry","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE history_summaries (entry INTEGER NOT NULL, chat TEXT NOT NULL, conversation INTEGER NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL, PRIMARY KEY (entry)\n)","CREATE INDEX ix_history_summaries_chat_last ON history_summaries (chat, last)"],"postgresql":["CREATE TABLE \"history_summaries\" (\"entry\" BIGINT NOT NULL, \"chat\" TEXT COLLATE \"C\" NOT NULL, \"conversation\" BIGINT NOT NULL, \"first\" BIGINT NOT NULL, \"last\" BIGINT NOT NULL, PRIMARY KEY (\"entry\")\n)","CREATE INDEX \"ix_history_summaries_chat_last\" ON \"history_summaries\" (\"chat\", \"last\")"]}');
INSERT INTO "plugin_tables" VALUES('reminders','reminders',0,'{"key":"text","identity":"text","chat":"text","text":"text","language":"text","schedule":"json","due":"float","created":"float","warnings":"json","is_task":"boolean","rang":"float","message":"integer"}','{"person":["identity"],"rewind":"created","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE reminders (\"key\" TEXT NOT NULL, identity TEXT NOT NULL, chat TEXT NOT NULL, text TEXT NOT NULL, language TEXT NOT NULL, schedule TEXT NOT NULL, due DOUBLE, created DOUBLE NOT NULL, warnings TEXT NOT NULL, is_task BOOLEAN NOT NULL, rang DOUBLE, message INTEGER, PRIMARY KEY (\"key\")\n)","CREATE INDEX ix_reminders_identity ON reminders (identity)"],"postgresql":["CREATE TABLE \"reminders\" (\"key\" TEXT COLLATE \"C\" NOT NULL, \"identity\" TEXT COLLATE \"C\" NOT NULL, \"chat\" TEXT COLLATE \"C\" NOT NULL, \"text\" TEXT COLLATE \"C\" NOT NULL, \"language\" TEXT COLLATE \"C\" NOT NULL, \"schedule\" TEXT COLLATE \"C\" NOT NULL, \"due\" DOUBLE PRECISION, \"created\" DOUBLE PRECISION NOT NULL, \"warnings\" TEXT COLLATE \"C\" NOT NULL, \"is_task\" BOOLEAN NOT NULL, \"rang\" DOUBLE PRECISION, \"message\" BIGINT, PRIMARY KEY (\"key\")\n)","CREATE INDEX \"ix_reminders_identity\" ON \"reminders\" (\"identity\")"]}');
INSERT INTO "plugin_tables" VALUES('reminder_feeds','reminders',0,'{"identity":"text","digest":"text","created":"float"}','{"person":["identity"],"rewind":"created","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE reminder_feeds (identity TEXT NOT NULL, digest TEXT NOT NULL, created DOUBLE NOT NULL, PRIMARY KEY (identity)\n)","CREATE INDEX ix_reminder_feeds_digest ON reminder_feeds (digest)"],"postgresql":["CREATE TABLE \"reminder_feeds\" (\"identity\" TEXT COLLATE \"C\" NOT NULL, \"digest\" TEXT COLLATE \"C\" NOT NULL, \"created\" DOUBLE PRECISION NOT NULL, PRIMARY KEY (\"identity\")\n)","CREATE INDEX \"ix_reminder_feeds_digest\" ON \"reminder_feeds\" (\"digest\")"]}');
INSERT INTO "plugin_tables" VALUES('listings','rules',0,'{"kind":"text","subject":"text","blocked":"boolean","until":"float"}','{"person":["subject"],"rewind":"kept","parents":{},"entry":"","entry_parents":{},"unless":"blocked"}','{"sqlite":["CREATE TABLE listings (kind TEXT NOT NULL, subject TEXT NOT NULL, blocked BOOLEAN NOT NULL, until DOUBLE, PRIMARY KEY (kind, subject, blocked)\n)"],"postgresql":["CREATE TABLE \"listings\" (\"kind\" TEXT COLLATE \"C\" NOT NULL, \"subject\" TEXT COLLATE \"C\" NOT NULL, \"blocked\" BOOLEAN NOT NULL, \"until\" DOUBLE PRECISION, PRIMARY KEY (\"kind\", \"subject\", \"blocked\")\n)"]}');
INSERT INTO "plugin_tables" VALUES('paces','rules',0,'{"subject":"text","kind":"text","free_at":"float","told":"boolean"}','{"person":["subject"],"rewind":"momentary","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE paces (subject TEXT NOT NULL, kind TEXT NOT NULL, free_at DOUBLE NOT NULL, told BOOLEAN NOT NULL, PRIMARY KEY (subject, kind)\n)"],"postgresql":["CREATE TABLE \"paces\" (\"subject\" TEXT COLLATE \"C\" NOT NULL, \"kind\" TEXT COLLATE \"C\" NOT NULL, \"free_at\" DOUBLE PRECISION NOT NULL, \"told\" BOOLEAN NOT NULL, PRIMARY KEY (\"subject\", \"kind\")\n)"]}');
INSERT INTO "plugin_tables" VALUES('rules','rules',0,'{"id":"id","source":"text","match":"text","pattern":"text","reply":"text"}','{"person":[],"rewind":"kept","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE rules (id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, source TEXT NOT NULL, \"match\" TEXT NOT NULL, pattern TEXT NOT NULL, reply TEXT NOT NULL\n)"],"postgresql":["CREATE TABLE \"rules\" (\"id\" BIGSERIAL NOT NULL, \"source\" TEXT COLLATE \"C\" NOT NULL, \"match\" TEXT COLLATE \"C\" NOT NULL, \"pattern\" TEXT COLLATE \"C\" NOT NULL, \"reply\" TEXT COLLATE \"C\" NOT NULL, PRIMARY KEY (\"id\")\n)"]}');
INSERT INTO "plugin_tables" VALUES('rule_hits','rules',0,'{"rule":"text","hits":"integer","last_at":"float"}','{"person":[],"rewind":"kept","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE rule_hits (rule TEXT NOT NULL, hits INTEGER NOT NULL, last_at DOUBLE NOT NULL, PRIMARY KEY (rule)\n)"],"postgresql":["CREATE TABLE \"rule_hits\" (\"rule\" TEXT COLLATE \"C\" NOT NULL, \"hits\" BIGINT NOT NULL, \"last_at\" DOUBLE PRECISION NOT NULL, PRIMARY KEY (\"rule\")\n)"]}');
INSERT INTO "plugin_tables" VALUES('sign_on_subjects','sign_on',0,'{"subject":"text","account":"text"}','{"person":[],"rewind":"kept","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE sign_on_subjects (subject TEXT NOT NULL, account TEXT NOT NULL, PRIMARY KEY (subject)\n)","CREATE INDEX ix_sign_on_subjects_account ON sign_on_subjects (account)"],"postgresql":["CREATE TABLE \"sign_on_subjects\" (\"subject\" TEXT COLLATE \"C\" NOT NULL, \"account\" TEXT COLLATE \"C\" NOT NULL, PRIMARY KEY (\"subject\")\n)","CREATE INDEX \"ix_sign_on_subjects_account\" ON \"sign_on_subjects\" (\"account\")"]}');
INSERT INTO "plugin_tables" VALUES('skills','skills',0,'{"id":"id","author":"text","name":"text","description":"text","instructions":"text","keywords":"json","intents":"json","composable":"boolean","weight":"float","scripts":"json","published":"boolean","enabled":"boolean","fingerprint":"text","problem":"text"}','{"person":["author"],"rewind":"kept","parents":{},"entry":"","entry_parents":{"skills":"{id}","skill_cards":"{id}"},"unless":""}','{"sqlite":["CREATE TABLE skills (id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, author TEXT NOT NULL, name TEXT NOT NULL, description TEXT NOT NULL, instructions TEXT NOT NULL, keywords TEXT NOT NULL, intents TEXT NOT NULL, composable BOOLEAN NOT NULL, weight DOUBLE NOT NULL, scripts TEXT NOT NULL, published BOOLEAN NOT NULL, enabled BOOLEAN NOT NULL, fingerprint TEXT NOT NULL, problem TEXT NOT NULL\n)","CREATE UNIQUE INDEX ix_skills_author_name ON skills (author, name)","CREATE INDEX ix_skills_published_name ON skills (published, name)"],"postgresql":["CREATE TABLE \"skills\" (\"id\" BIGSERIAL NOT NULL, \"author\" TEXT COLLATE \"C\" NOT NULL, \"name\" TEXT COLLATE \"C\" NOT NULL, \"description\" TEXT COLLATE \"C\" NOT NULL, \"instructions\" TEXT COLLATE \"C\" NOT NULL, \"keywords\" TEXT COLLATE \"C\" NOT NULL, \"intents\" TEXT COLLATE \"C\" NOT NULL, \"composable\" BOOLEAN NOT NULL, \"weight\" DOUBLE PRECISION NOT NULL, \"scripts\" TEXT COLLATE \"C\" NOT NULL, \"published\" BOOLEAN NOT NULL, \"enabled\" BOOLEAN NOT NULL, \"fingerprint\" TEXT COLLATE \"C\" NOT NULL, \"problem\" TEXT COLLATE \"C\" NOT NULL, PRIMARY KEY (\"id\")\n)","CREATE UNIQUE INDEX \"ix_skills_author_name\" ON \"skills\" (\"author\", \"name\")","CREATE INDEX \"ix_skills_published_name\" ON \"skills\" (\"published\", \"name\")"]}');
INSERT INTO "plugin_tables" VALUES('source_states','sources',0,'{"top":"text","state":"text"}','{"person":[],"rewind":"kept","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE source_states (top TEXT NOT NULL, state TEXT NOT NULL, PRIMARY KEY (top)\n)"],"postgresql":["CREATE TABLE \"source_states\" (\"top\" TEXT COLLATE \"C\" NOT NULL, \"state\" TEXT COLLATE \"C\" NOT NULL, PRIMARY KEY (\"top\")\n)"]}');
INSERT INTO "plugin_tables" VALUES('source_documents','sources',0,'{"source":"text","top":"text","title":"text","url":"text","version":"text","restrictions":"json","audience":"text","by_hand":"text","stored":"boolean","withheld":"text","problem":"text"}','{"person":[],"rewind":"kept","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE source_documents (source TEXT NOT NULL, top TEXT NOT NULL, title TEXT NOT NULL, url TEXT NOT NULL, version TEXT NOT NULL, restrictions TEXT NOT NULL, audience TEXT, by_hand TEXT, stored BOOLEAN NOT NULL, withheld TEXT NOT NULL, problem TEXT NOT NULL, PRIMARY KEY (source)\n)","CREATE INDEX ix_source_documents_top ON source_documents (top)"],"postgresql":["CREATE TABLE \"source_documents\" (\"source\" TEXT COLLATE \"C\" NOT NULL, \"top\" TEXT COLLATE \"C\" NOT NULL, \"title\" TEXT COLLATE \"C\" NOT NULL, \"url\" TEXT COLLATE \"C\" NOT NULL, \"version\" TEXT COLLATE \"C\" NOT NULL, \"restrictions\" TEXT COLLATE \"C\" NOT NULL, \"audience\" TEXT COLLATE \"C\", \"by_hand\" TEXT COLLATE \"C\", \"stored\" BOOLEAN NOT NULL, \"withheld\" TEXT COLLATE \"C\" NOT NULL, \"problem\" TEXT COLLATE \"C\" NOT NULL, PRIMARY KEY (\"source\")\n)","CREATE INDEX \"ix_source_documents_top\" ON \"source_documents\" (\"top\")"]}');
INSERT INTO "plugin_tables" VALUES('flow_specs','workflows',1,'{"graph":"text","node":"text","spec":"json"}','{"person":[],"rewind":"kept","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE flow_specs (graph TEXT NOT NULL, node TEXT NOT NULL, spec TEXT NOT NULL, PRIMARY KEY (graph, node)\n)"],"postgresql":["CREATE TABLE \"flow_specs\" (\"graph\" TEXT COLLATE \"C\" NOT NULL, \"node\" TEXT COLLATE \"C\" NOT NULL, \"spec\" TEXT COLLATE \"C\" NOT NULL, PRIMARY KEY (\"graph\", \"node\")\n)"]}');
INSERT INTO "plugin_tables" VALUES('flow_runs','workflows',1,'{"id":"id","cause":"text","flow":"text","graph":"text","starter":"text","chat":"text","grounds":"json","report":"text","timeout":"float","deadline":"float","created":"float","at_terminal":"boolean","state":"text","ended":"float","error":"text","trial":"text","root":"integer","parent":"integer","parent_node":"text","item":"integer"}','{"person":["starter"],"rewind":"kept","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE flow_runs (id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, cause TEXT NOT NULL, flow TEXT NOT NULL, graph TEXT NOT NULL, starter TEXT NOT NULL, chat TEXT NOT NULL, grounds TEXT, report TEXT NOT NULL, timeout DOUBLE, deadline DOUBLE, created DOUBLE NOT NULL, at_terminal BOOLEAN DEFAULT 0 NOT NULL, state TEXT DEFAULT ''running'' NOT NULL, ended DOUBLE, error TEXT DEFAULT '''' NOT NULL, trial TEXT DEFAULT '''' NOT NULL, root INTEGER, parent INTEGER, parent_node TEXT, item INTEGER\n)","CREATE INDEX ix_flow_runs_at_terminal ON flow_runs (at_terminal)","CREATE UNIQUE INDEX ix_flow_runs_cause ON flow_runs (cause)","CREATE INDEX ix_flow_runs_graph ON flow_runs (graph)","CREATE INDEX ix_flow_runs_parent_parent_node_state ON flow_runs (parent, parent_node, state)","CREATE INDEX ix_flow_runs_root ON flow_runs (root)","CREATE INDEX ix_flow_runs_starter_id ON flow_runs (starter, id)","CREATE INDEX ix_flow_runs_state_id ON flow_runs (state, id)"],"postgresql":["CREATE TABLE \"flow_runs\" (\"id\" BIGSERIAL NOT NULL, \"cause\" TEXT COLLATE \"C\" NOT NULL, \"flow\" TEXT COLLATE \"C\" NOT NULL, \"graph\" TEXT COLLATE \"C\" NOT NULL, \"starter\" TEXT COLLATE \"C\" NOT NULL, \"chat\" TEXT COLLATE \"C\" NOT NULL, \"grounds\" TEXT COLLATE \"C\", \"report\" TEXT COLLATE \"C\" NOT NULL, \"timeout\" DOUBLE PRECISION, \"deadline\" DOUBLE PRECISION, \"created\" DOUBLE PRECISION NOT NULL, \"at_terminal\" BOOLEAN DEFAULT false NOT NULL, \"state\" TEXT COLLATE \"C\" DEFAULT ''running'' NOT NULL, \"ended\" DOUBLE PRECISION, \"error\" TEXT COLLATE \"C\" DEFAULT '''' NOT NULL, \"trial\" TEXT COLLATE \"C\" DEFAULT '''' NOT NULL, \"root\" BIGINT, \"parent\" BIGINT, \"parent_node\" TEXT COLLATE \"C\", \"item\" BIGINT, PRIMARY KEY (\"id\")\n)","CREATE INDEX \"ix_flow_runs_at_terminal\" ON \"flow_runs\" (\"at_terminal\")","CREATE UNIQUE INDEX \"ix_flow_runs_cause\" ON \"flow_runs\" (\"cause\")","CREATE INDEX \"ix_flow_runs_graph\" ON \"flow_runs\" (\"graph\")","CREATE INDEX \"ix_flow_runs_parent_parent_node_state\" ON \"flow_runs\" (\"parent\", \"parent_node\", \"state\")","CREATE INDEX \"ix_flow_runs_root\" ON \"flow_runs\" (\"root\")","CREATE INDEX \"ix_flow_runs_starter_id\" ON \"flow_runs\" (\"starter\", \"id\")","CREATE INDEX \"ix_flow_runs_state_id\" ON \"flow_runs\" (\"state\", \"id\")"]}');
INSERT INTO "plugin_tables" VALUES('flow_nodes','workflows',1,'{"run":"integer","node":"text","place":"integer","type":"text","unsettled":"integer","fed":"integer","state":"text","generation":"integer","failures":"integer","due":"float","approval":"integer","started":"float","ended":"float","error":"text","choice":"text"}','{"person":[],"rewind":"kept","parents":{"run":"flow_runs.id"},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE flow_nodes (run INTEGER NOT NULL, node TEXT NOT NULL, place INTEGER NOT NULL, type TEXT NOT NULL, unsettled INTEGER NOT NULL, fed INTEGER DEFAULT ''0'' NOT NULL, state TEXT DEFAULT ''pending'' NOT NULL, generation INTEGER DEFAULT ''0'' NOT NULL, failures INTEGER DEFAULT ''0'' NOT NULL, due DOUBLE, approval INTEGER, started DOUBLE, ended DOUBLE, error TEXT DEFAULT '''' NOT NULL, choice TEXT DEFAULT '''' NOT NULL, PRIMARY KEY (run, node)\n)","CREATE INDEX ix_flow_nodes_run_state ON flow_nodes (run, state)"],"postgresql":["CREATE TABLE \"flow_nodes\" (\"run\" BIGINT NOT NULL, \"node\" TEXT COLLATE \"C\" NOT NULL, \"place\" BIGINT NOT NULL, \"type\" TEXT COLLATE \"C\" NOT NULL, \"unsettled\" BIGINT NOT NULL, \"fed\" BIGINT DEFAULT ''0'' NOT NULL, \"state\" TEXT COLLATE \"C\" DEFAULT ''pending'' NOT NULL, \"generation\" BIGINT DEFAULT ''0'' NOT NULL, \"failures\" BIGINT DEFAULT ''0'' NOT NULL, \"due\" DOUBLE PRECISION, \"approval\" BIGINT, \"started\" DOUBLE PRECISION, \"ended\" DOUBLE PRECISION, \"error\" TEXT COLLATE \"C\" DEFAULT '''' NOT NULL, \"choice\" TEXT COLLATE \"C\" DEFAULT '''' NOT NULL, PRIMARY KEY (\"run\", \"node\")\n)","CREATE INDEX \"ix_flow_nodes_run_state\" ON \"flow_nodes\" (\"run\", \"state\")"]}');
INSERT INTO "plugin_tables" VALUES('flow_values','workflows',1,'{"run":"integer","node":"text","port":"text","value":"json","grounds":"json"}','{"person":[],"rewind":"kept","parents":{"run":"flow_runs.id"},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE flow_values (run INTEGER NOT NULL, node TEXT NOT NULL, port TEXT NOT NULL, value TEXT, grounds TEXT, PRIMARY KEY (run, node, port)\n)"],"postgresql":["CREATE TABLE \"flow_values\" (\"run\" BIGINT NOT NULL, \"node\" TEXT COLLATE \"C\" NOT NULL, \"port\" TEXT COLLATE \"C\" NOT NULL, \"value\" TEXT COLLATE \"C\", \"grounds\" TEXT COLLATE \"C\", PRIMARY KEY (\"run\", \"node\", \"port\")\n)"]}');
INSERT INTO "plugin_tables" VALUES('flow_versions','workflows',1,'{"id":"id","flow":"text","suffix":"text","text":"json","saved":"float","found":"boolean"}','{"person":[],"rewind":"kept","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE flow_versions (id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, flow TEXT NOT NULL, suffix TEXT NOT NULL, text TEXT NOT NULL, saved DOUBLE NOT NULL, found BOOLEAN NOT NULL\n)","CREATE INDEX ix_flow_versions_flow_id ON flow_versions (flow, id)"],"postgresql":["CREATE TABLE \"flow_versions\" (\"id\" BIGSERIAL NOT NULL, \"flow\" TEXT COLLATE \"C\" NOT NULL, \"suffix\" TEXT COLLATE \"C\" NOT NULL, \"text\" TEXT COLLATE \"C\" NOT NULL, \"saved\" DOUBLE PRECISION NOT NULL, \"found\" BOOLEAN NOT NULL, PRIMARY KEY (\"id\")\n)","CREATE INDEX \"ix_flow_versions_flow_id\" ON \"flow_versions\" (\"flow\", \"id\")"]}');
INSERT INTO "plugin_tables" VALUES('style_versions','writing_style',0,'{"id":"id","at":"float","learned_from":"integer","channels":"json","traits":"json","active":"boolean"}','{"person":[],"rewind":"kept","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE style_versions (id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, at DOUBLE NOT NULL, learned_from INTEGER NOT NULL, channels TEXT NOT NULL, traits TEXT NOT NULL, active BOOLEAN DEFAULT 0 NOT NULL\n)"],"postgresql":["CREATE TABLE \"style_versions\" (\"id\" BIGSERIAL NOT NULL, \"at\" DOUBLE PRECISION NOT NULL, \"learned_from\" BIGINT NOT NULL, \"channels\" TEXT COLLATE \"C\" NOT NULL, \"traits\" TEXT COLLATE \"C\" NOT NULL, \"active\" BOOLEAN DEFAULT false NOT NULL, PRIMARY KEY (\"id\")\n)"]}');
INSERT INTO "plugin_tables" VALUES('style_scores','writing_style',0,'{"id":"id","at":"float","version":"integer","replies":"integer","likeness":"float","baseline":"float"}','{"person":[],"rewind":"kept","parents":{},"entry":"","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE style_scores (id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, at DOUBLE NOT NULL, version INTEGER NOT NULL, replies INTEGER NOT NULL, likeness DOUBLE NOT NULL, baseline DOUBLE NOT NULL\n)"],"postgresql":["CREATE TABLE \"style_scores\" (\"id\" BIGSERIAL NOT NULL, \"at\" DOUBLE PRECISION NOT NULL, \"version\" BIGINT NOT NULL, \"replies\" BIGINT NOT NULL, \"likeness\" DOUBLE PRECISION NOT NULL, \"baseline\" DOUBLE PRECISION NOT NULL, PRIMARY KEY (\"id\")\n)"]}');
INSERT INTO "plugin_tables" VALUES('style_examples','writing_style',0,'{"reply":"integer","question":"integer","entry":"integer"}','{"person":[],"rewind":"kept","parents":{"reply":"messages.id","question":"messages.id"},"entry":"entry","entry_parents":{},"unless":""}','{"sqlite":["CREATE TABLE style_examples (reply INTEGER NOT NULL, question INTEGER NOT NULL, entry INTEGER NOT NULL, PRIMARY KEY (reply)\n)","CREATE INDEX ix_style_examples_question ON style_examples (question)"],"postgresql":["CREATE TABLE \"style_examples\" (\"reply\" BIGINT NOT NULL, \"question\" BIGINT NOT NULL, \"entry\" BIGINT NOT NULL, PRIMARY KEY (\"reply\")\n)","CREATE INDEX \"ix_style_examples_question\" ON \"style_examples\" (\"question\")"]}');
CREATE TABLE relayed_calls (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	at DOUBLE NOT NULL, 
	taken BOOLEAN DEFAULT 0 NOT NULL, 
	answered BOOLEAN DEFAULT 0 NOT NULL, 
	fields TEXT NOT NULL, 
	body BLOB NOT NULL
);
CREATE TABLE reminder_feeds (
	identity TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	created DOUBLE NOT NULL, 
	PRIMARY KEY (identity)
);
CREATE TABLE reminders (
	"key" TEXT NOT NULL, 
	identity TEXT NOT NULL, 
	chat TEXT NOT NULL, 
	text TEXT NOT NULL, 
	language TEXT NOT NULL, 
	schedule TEXT NOT NULL, 
	due DOUBLE, 
	created DOUBLE NOT NULL, 
	warnings TEXT NOT NULL, 
	is_task BOOLEAN NOT NULL, 
	rang DOUBLE, 
	message INTEGER, 
	PRIMARY KEY ("key")
);
INSERT INTO "reminders" VALUES('turn:5:0:0','sim:ada','sim:ada','交房租','zh','{"zone":"Asia/Shanghai","start":1772499600.0,"unit":"","every":1,"minutes":[],"weekdays":[],"monthdays":[],"nth":0,"day_kind":"","cron":"","until":null,"festival":"","skipped":[]}',1772499600.0,1772416803.0,'[]',0,NULL,NULL);
CREATE TABLE routes (
	trace INTEGER NOT NULL, 
	at DOUBLE NOT NULL, 
	specialist TEXT NOT NULL, 
	confidence DOUBLE NOT NULL, 
	fallback TEXT NOT NULL, 
	seconds DOUBLE NOT NULL, 
	passed_to TEXT NOT NULL, 
	verdict TEXT NOT NULL, 
	PRIMARY KEY (trace)
);
CREATE TABLE rule_hits (
	rule TEXT NOT NULL, 
	hits INTEGER NOT NULL, 
	last_at DOUBLE NOT NULL, 
	PRIMARY KEY (rule)
);
CREATE TABLE rules (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	source TEXT NOT NULL, 
	"match" TEXT NOT NULL, 
	pattern TEXT NOT NULL, 
	reply TEXT NOT NULL
);
CREATE TABLE sign_in_attempts (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	account TEXT NOT NULL, 
	address TEXT NOT NULL, 
	at DOUBLE NOT NULL
);
CREATE TABLE sign_on_subjects (
	subject TEXT NOT NULL, 
	account TEXT NOT NULL, 
	PRIMARY KEY (subject)
);
CREATE TABLE skills (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	author TEXT NOT NULL, 
	name TEXT NOT NULL, 
	description TEXT NOT NULL, 
	instructions TEXT NOT NULL, 
	keywords TEXT NOT NULL, 
	intents TEXT NOT NULL, 
	composable BOOLEAN NOT NULL, 
	weight DOUBLE NOT NULL, 
	scripts TEXT NOT NULL, 
	published BOOLEAN NOT NULL, 
	enabled BOOLEAN NOT NULL, 
	fingerprint TEXT NOT NULL, 
	problem TEXT NOT NULL
);
CREATE TABLE source_documents (
	source TEXT NOT NULL, 
	top TEXT NOT NULL, 
	title TEXT NOT NULL, 
	url TEXT NOT NULL, 
	version TEXT NOT NULL, 
	restrictions TEXT NOT NULL, 
	audience TEXT, 
	by_hand TEXT, 
	stored BOOLEAN NOT NULL, 
	withheld TEXT NOT NULL, 
	problem TEXT NOT NULL, 
	PRIMARY KEY (source)
);
CREATE TABLE source_states (
	top TEXT NOT NULL, 
	state TEXT NOT NULL, 
	PRIMARY KEY (top)
);
CREATE TABLE spending (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	at DOUBLE NOT NULL, 
	model TEXT NOT NULL, 
	purpose TEXT NOT NULL, 
	chat TEXT NOT NULL, 
	person TEXT NOT NULL, 
	prompt_tokens INTEGER NOT NULL, 
	completion_tokens INTEGER NOT NULL, 
	cached_tokens INTEGER NOT NULL, 
	cost DOUBLE NOT NULL, 
	unpriced_calls INTEGER DEFAULT '0' NOT NULL
);
CREATE TABLE staff_replies (
	message INTEGER NOT NULL, 
	entry INTEGER NOT NULL, 
	author TEXT NOT NULL, 
	asker TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (message)
);
INSERT INTO "staff_replies" VALUES(13,5,'sim:hana','sim:bo',1772416805.0);
CREATE TABLE steps (
	run TEXT NOT NULL, 
	name TEXT NOT NULL, 
	record TEXT NOT NULL, 
	PRIMARY KEY (run, name)
);
CREATE TABLE streams (
	chat TEXT NOT NULL, 
	sender TEXT NOT NULL, 
	state TEXT NOT NULL, 
	PRIMARY KEY (chat, sender)
);
CREATE TABLE style_examples (
	reply INTEGER NOT NULL, 
	question INTEGER NOT NULL, 
	entry INTEGER NOT NULL, 
	PRIMARY KEY (reply)
);
CREATE TABLE style_scores (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	at DOUBLE NOT NULL, 
	version INTEGER NOT NULL, 
	replies INTEGER NOT NULL, 
	likeness DOUBLE NOT NULL, 
	baseline DOUBLE NOT NULL
);
CREATE TABLE style_versions (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	at DOUBLE NOT NULL, 
	learned_from INTEGER NOT NULL, 
	channels TEXT NOT NULL, 
	traits TEXT NOT NULL, 
	active BOOLEAN DEFAULT 0 NOT NULL
);
CREATE TABLE subtasks (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	chat TEXT NOT NULL, 
	person TEXT NOT NULL, 
	task TEXT NOT NULL, 
	profile TEXT NOT NULL, 
	grounds TEXT, 
	created DOUBLE NOT NULL, 
	state TEXT NOT NULL, 
	approval INTEGER
);
CREATE TABLE tool_calls (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	"key" TEXT, 
	at DOUBLE NOT NULL, 
	chat TEXT NOT NULL, 
	person TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	arguments TEXT NOT NULL, 
	state TEXT NOT NULL, 
	error TEXT NOT NULL, 
	seconds DOUBLE NOT NULL, 
	result TEXT, 
	approval INTEGER
);
CREATE TABLE traces (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	chat TEXT NOT NULL, 
	asker TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	seconds DOUBLE NOT NULL, 
	verdict TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	sources TEXT NOT NULL, 
	steps TEXT NOT NULL, 
	grounds TEXT, 
	model_calls INTEGER NOT NULL, 
	prompt_tokens INTEGER NOT NULL, 
	completion_tokens INTEGER NOT NULL, 
	cached_tokens INTEGER NOT NULL, 
	cost DOUBLE NOT NULL, 
	unpriced_calls INTEGER DEFAULT '0' NOT NULL, 
	counts_as TEXT, 
	code TEXT DEFAULT '' NOT NULL
);
INSERT INTO "traces" VALUES(1,'sim:ada','sim:ada',1772416801.0,1.0,'answered','a passage matches the question, and is quoted','[{"entry":1,"document":"leave.md","where":"年假","audience":["everyone"],"parent":["documents","upload:leave.md"]}]','[{"kind":"search","text":"leave.md · 年假: 0.97 by keywords (passage 1.00, sentence 1.00, lead 0.55)","audience":["everyone"]}]','{"entries":[1],"audiences":[]}',0,0,0,0,0.0,0,NULL,'passage_quoted');
INSERT INTO "traces" VALUES(2,'sim:ada','sim:ada',1772416802.0,1.0,'answered','the ledger was changed','[]','[]','{"entries":[],"audiences":[["person:sim:ada"]]}',0,0,0,0,0.0,0,NULL,'ledger_changed');
INSERT INTO "traces" VALUES(3,'sim:ada','sim:ada',1772416803.0,1.0,'answered','a reminder was saved','[]','[]',NULL,0,0,0,0,0.0,0,NULL,'reminder_saved');
INSERT INTO "traces" VALUES(4,'sim:ada','sim:ada',1772416804.0,1.0,'answered','it asked to remember something','[]','[]','{"entries":[],"audiences":[["person:sim:ada"]]}',0,0,0,0,0.0,0,NULL,'remembered');
INSERT INTO "traces" VALUES(5,'sim:bo','sim:bo',1772416805.0,1.0,'held','no passage matches the question well enough, so it was handed to staff','[]','[{"kind":"search","text":"by keywords the nearest passage scored 0.16, and 0.51 is needed","audience":["everyone"]}]',NULL,0,0,0,0,0.0,0,NULL,'handoff_unanswered');
INSERT INTO "traces" VALUES(6,'sim:hana','sim:hana',1772416805.0,0.0,'answered','a handoff was answered','[]','[]',NULL,0,0,0,0,0.0,0,'other','handoff_answered');
INSERT INTO "traces" VALUES(7,'sim:hana','sim:hana',1772416805.0,0.0,'answered','a saved answer''s readers were changed','[]','[]',NULL,0,0,0,0,0.0,0,'other','saved_answer_shared');
INSERT INTO "traces" VALUES(8,'sim:bo','sim:bo',1772416806.0,1.0,'held','no passage matches the question well enough, so it was handed to staff','[]','[]',NULL,0,0,0,0,0.0,0,NULL,'handoff_unanswered');
CREATE TABLE vector_progress (
	model TEXT NOT NULL, 
	collection TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	PRIMARY KEY (model, collection)
);
CREATE TABLE vectors (
	model TEXT NOT NULL, 
	collection TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	entry INTEGER NOT NULL, 
	data BLOB NOT NULL, 
	PRIMARY KEY (model, collection, position), 
	FOREIGN KEY(entry) REFERENCES entries (id) ON DELETE CASCADE
);
CREATE INDEX ix_identities_departed ON identities (identity) WHERE departed;
CREATE INDEX ix_identities_person ON identities (person);
CREATE INDEX ix_chats_last_at ON chats (last_at);
CREATE INDEX ix_messages_waiting ON messages (chat, id) WHERE state = 'waiting';
CREATE INDEX ix_messages_conversation ON messages (chat, conversation, id);
CREATE INDEX ix_messages_chat_id ON messages (chat, id);
CREATE UNIQUE INDEX ix_messages_chat_key ON messages (chat, "key");
CREATE INDEX ix_messages_held ON messages (chat, id) WHERE state = 'held';
CREATE INDEX ix_messages_trace ON messages (trace);
CREATE INDEX ix_messages_sender ON messages (sender);
CREATE INDEX ix_messages_owner ON messages (id) WHERE role = 'owner';
CREATE INDEX ix_jobs_ready ON jobs (queue, state, behind, background, due);
CREATE INDEX ix_jobs_key ON jobs ("key");
CREATE INDEX ix_jobs_lane_state_id ON jobs (lane, state, id);
CREATE UNIQUE INDEX ix_jobs_unclaimed ON jobs (kind, "key") WHERE epoch = 0;
CREATE INDEX ix_changes_identity ON changes (identity);
CREATE INDEX ix_entries_collection_parent_id ON entries (collection, parent, id);
CREATE INDEX ix_tool_calls_person_tool_at ON tool_calls (person, tool, at);
CREATE INDEX ix_tool_calls_at ON tool_calls (at);
CREATE UNIQUE INDEX ix_tool_calls_key ON tool_calls ("key");
CREATE INDEX ix_exchanges_chat_conversation_id ON exchanges (chat, conversation, id);
CREATE INDEX ix_approvals_state_id ON approvals (state, id);
CREATE INDEX ix_approvals_chat_kind_state ON approvals (chat, kind, state);
CREATE UNIQUE INDEX ix_approvals_series_number ON approvals (series, number);
CREATE UNIQUE INDEX ix_approvals_cause ON approvals (cause);
CREATE INDEX ix_approvals_asker ON approvals (asker);
CREATE INDEX ix_traces_chat_id ON traces (chat, id);
CREATE INDEX ix_traces_at ON traces (at);
CREATE INDEX ix_traces_ignored ON traces (code, at) WHERE verdict = 'ignored';
CREATE INDEX ix_subtasks_person_state ON subtasks (person, state);
CREATE INDEX ix_routes_at ON routes (at);
CREATE INDEX ix_credentials_account_id ON credentials (account, id);
CREATE UNIQUE INDEX ix_credentials_hash ON credentials (hash);
CREATE INDEX ix_spending_at ON spending (at);
CREATE INDEX ix_budget_reservations_meter ON budget_reservations (meter);
CREATE INDEX ix_sign_in_attempts_address ON sign_in_attempts (address);
CREATE INDEX ix_sign_in_attempts_account ON sign_in_attempts (account);
CREATE INDEX ix_sign_in_attempts_at ON sign_in_attempts (at);
CREATE INDEX ix_granted_members_identity ON granted_members (identity);
CREATE INDEX ix_vectors_entry ON vectors (entry);
CREATE INDEX ix_streams_sender ON streams (sender);
CREATE INDEX ix_feedback_person ON feedback (person);
CREATE INDEX ix_lessons_asker ON lessons (asker);
CREATE INDEX ix_lessons_author ON lessons (author);
CREATE INDEX ix_staff_replies_entry ON staff_replies (entry);
CREATE UNIQUE INDEX ix_gaps_message ON gaps (message);
CREATE INDEX ix_gaps_at ON gaps (at);
CREATE INDEX ix_gaps_handoff ON gaps (handoff);
CREATE INDEX ix_gaps_wording ON gaps (wording);
CREATE INDEX ix_gaps_asker ON gaps (asker);
CREATE INDEX ix_ledger_identity_created ON ledger (identity, created);
CREATE INDEX ix_ledger_identity_day ON ledger (identity, day);
CREATE INDEX ix_list_items_chat ON list_items (chat);
CREATE INDEX ix_list_items_identity ON list_items (identity);
CREATE INDEX ix_facts_owner_slot ON facts (owner, slot);
CREATE INDEX ix_facts_chat ON facts (chat);
CREATE INDEX ix_facts_message ON facts (message);
CREATE INDEX ix_facts_entry ON facts (entry);
CREATE INDEX ix_facts_fades ON facts (fades);
CREATE INDEX ix_history_lines_entry ON history_lines (entry);
CREATE INDEX ix_history_lines_chat_at ON history_lines (chat, at);
CREATE INDEX ix_history_lines_chat_place ON history_lines (chat, place);
CREATE INDEX ix_history_speakers_sender ON history_speakers (sender);
CREATE INDEX ix_history_summaries_chat_last ON history_summaries (chat, last);
CREATE INDEX ix_reminders_identity ON reminders (identity);
CREATE INDEX ix_reminder_feeds_digest ON reminder_feeds (digest);
CREATE INDEX ix_sign_on_subjects_account ON sign_on_subjects (account);
CREATE UNIQUE INDEX ix_skills_author_name ON skills (author, name);
CREATE INDEX ix_skills_published_name ON skills (published, name);
CREATE INDEX ix_source_documents_top ON source_documents (top);
CREATE INDEX ix_flow_runs_at_terminal ON flow_runs (at_terminal);
CREATE INDEX ix_flow_runs_root ON flow_runs (root);
CREATE INDEX ix_flow_runs_graph ON flow_runs (graph);
CREATE INDEX ix_flow_runs_parent_parent_node_state ON flow_runs (parent, parent_node, state);
CREATE UNIQUE INDEX ix_flow_runs_cause ON flow_runs (cause);
CREATE INDEX ix_flow_runs_starter_id ON flow_runs (starter, id);
CREATE INDEX ix_flow_runs_state_id ON flow_runs (state, id);
CREATE INDEX ix_flow_nodes_run_state ON flow_nodes (run, state);
CREATE INDEX ix_flow_versions_flow_id ON flow_versions (flow, id);
CREATE INDEX ix_style_examples_question ON style_examples (question);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('entries',12);
INSERT INTO "sqlite_sequence" VALUES('messages',21);
INSERT INTO "sqlite_sequence" VALUES('jobs',31);
INSERT INTO "sqlite_sequence" VALUES('traces',8);
INSERT INTO "sqlite_sequence" VALUES('changes',3);
INSERT INTO "sqlite_sequence" VALUES('facts',1);
INSERT INTO "sqlite_sequence" VALUES('gaps',2);
INSERT INTO "sqlite_sequence" VALUES('approvals',2);
COMMIT;
