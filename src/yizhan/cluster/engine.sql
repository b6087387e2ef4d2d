-- Joins the jobs table to Procrastinate. A task names the first job of a lane by its id, and holds nothing else of it.
-- Names in braces are filled in by engine_schema.py.

CREATE FUNCTION offer(job bigint, queue text, background boolean, due float8) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM procrastinate_defer_jobs_v1(ARRAY[ROW(
        {queue_prefix} || queue || CASE WHEN background THEN ' background' ELSE '' END,
        'drain', CASE WHEN background THEN 0 ELSE 1 END, NULL, NULL,
        jsonb_build_object('job', job, 'background', background, 'due', due), NULL
    )::procrastinate_job_to_defer_v1]);
END $$;

-- Enqueues in the transaction that makes a job the first of its lane. After a job that was running, its task goes on.
CREATE FUNCTION follow_jobs() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    head record;
BEGIN
    IF TG_OP = 'DELETE' AND OLD.state = 'waiting' THEN
        SELECT * INTO head FROM jobs WHERE lane = OLD.lane AND state = 'waiting' ORDER BY id LIMIT 1;
        IF NOT FOUND OR head.id < OLD.id THEN
            RETURN NULL;
        END IF;
    ELSIF TG_OP = 'INSERT' OR NEW.state = 'waiting' AND (OLD.state = 'failed' OR OLD.state = 'waiting' AND NEW.due < OLD.due) THEN
        head := NEW;
    ELSE
        RETURN NULL;
    END IF;
    IF head.queue = ANY({queues}) AND head.due < greatest(head.planned, date_part('epoch', now())) + {soon} THEN
        -- With the lock, the job ahead cannot end without seeing this one. One that is ending already is skipped.
        PERFORM FROM jobs WHERE lane = head.lane AND state > 'failed' AND (id < head.id OR state = 'running')
            LIMIT 1 FOR KEY SHARE SKIP LOCKED;
        IF NOT FOUND THEN
            PERFORM offer(head.id, head.queue, head.background, head.due);
        END IF;
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER follow_jobs AFTER INSERT OR UPDATE OR DELETE ON jobs FOR EACH ROW EXECUTE FUNCTION follow_jobs();

-- The engine's own fetch gives one task for each round trip, which would bound a process by its distance.
CREATE FUNCTION fetch_tasks(queues varchar[], worker bigint, most int) RETURNS SETOF procrastinate_jobs
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    task procrastinate_jobs;
BEGIN
    FOR _ IN 1..most LOOP
        task := procrastinate_fetch_job_v2(queues, worker);
        EXIT WHEN task.id IS NULL;
        RETURN NEXT task;
    END LOOP;
END $$;

-- Gives the first job of a lane: running if the task may run it now, else waiting. Nothing if it is not the task's.
CREATE FUNCTION claim(
    task bigint, job bigint, its_lane text, its_queue text, kinds text[], may_be_background boolean, now float8
) RETURNS SETOF jobs
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    head jobs;
BEGIN
    PERFORM pg_advisory_xact_lock_shared({space_lock});
    its_lane := coalesce(its_lane, (SELECT lane FROM jobs WHERE id = job));
    IF its_lane IS NULL THEN
        SELECT * INTO head FROM jobs WHERE id = job AND state > 'failed';
    ELSE
        -- "running" sorts between "failed" and "waiting".
        SELECT * INTO head FROM jobs WHERE lane = its_lane AND state > 'failed' ORDER BY state, id LIMIT 1;
    END IF;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    -- Many claims share a transaction, so one that waited for a row could deadlock. Its task asks again in a moment.
    PERFORM FROM jobs WHERE id = head.id AND state > 'failed' FOR NO KEY UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        head.state := 'waiting';
        head.due := now + 0.02;
        RETURN NEXT head;
        RETURN;
    END IF;
    SELECT * INTO head FROM jobs WHERE id = head.id;
    IF head.queue <> its_queue OR head.kind <> ALL(kinds)
        OR head.state = 'running' AND head.holder <> task::text
        OR NOT EXISTS (SELECT FROM procrastinate_jobs WHERE id = task)
    THEN
        RETURN;
    ELSIF head.state = 'waiting' AND (head.due > now OR head.background AND NOT may_be_background) THEN
        RETURN NEXT head;
    ELSE
        RETURN QUERY UPDATE jobs SET state = 'running', epoch = epoch + 1, holder = task::text WHERE id = head.id
            RETURNING *;
    END IF;
END $$;

-- Removes tasks that are over, frees the jobs whose task is gone, and enqueues each lane that has work soon and no task.
-- So the engine's rows can always be made again from the jobs table. Returns the number of jobs freed.
CREATE FUNCTION sweep(ended bigint[], queues text[], kinds text[], with_background boolean, now float8) RETURNS bigint
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    freed bigint;
BEGIN
    PERFORM pg_advisory_xact_lock({sweep_lock});
    PERFORM procrastinate_finish_job_v1(id, 'succeeded', true) FROM procrastinate_jobs
        WHERE id = ANY(ended) AND status = 'doing';
    UPDATE jobs SET state = 'waiting' WHERE id = ANY(ARRAY(
        SELECT id FROM jobs
        WHERE queue = ANY(queues) AND state = 'running'
            AND holder NOT IN (SELECT id::text FROM procrastinate_jobs WHERE status = 'doing')
        FOR NO KEY UPDATE SKIP LOCKED
    ));
    GET DIAGNOSTICS freed = ROW_COUNT;
    PERFORM offer(id, queue, background, due) FROM (
        SELECT * FROM jobs AS head
        WHERE queue = ANY(queues) AND state = 'waiting' AND behind IN (false, true)
            AND background IN (false, with_background) AND due < now + {soon} AND kind = ANY(kinds)
            AND NOT EXISTS (SELECT FROM jobs WHERE lane = head.lane AND state = 'running')
            AND NOT EXISTS (SELECT FROM jobs WHERE lane = head.lane AND state = 'waiting' AND id < head.id)
            AND id NOT IN (SELECT (args -> 'job')::bigint FROM procrastinate_jobs)
        ORDER BY due, id
    ) AS lanes;
    RETURN freed;
END $$;
