CREATE TABLE "prices" (
	"model" text NOT NULL,
	"from_day" text,
	"input" double precision NOT NULL,
	"output" double precision NOT NULL,
	"cache_read" double precision,
	"cache_write" double precision,
	CONSTRAINT "one_price" UNIQUE NULLS NOT DISTINCT("model","from_day")
);
--> statement-breakpoint
CREATE TABLE "subscriptions" (
	"source" text NOT NULL,
	"person_id" uuid,
	CONSTRAINT "one_subscription" UNIQUE NULLS NOT DISTINCT("source","person_id"),
	CONSTRAINT "subscriptions_person_id_people_id_fk" FOREIGN KEY ("person_id") REFERENCES "people"("id")
);
--> statement-breakpoint
-- The server makes the sums again, with prices.
DELETE FROM "usage_sums";--> statement-breakpoint
UPDATE "projects" SET "sums_version" = NULL;--> statement-breakpoint
ALTER TABLE "usage_sums"
	ADD COLUMN "plan" text NOT NULL,
	ADD COLUMN "subagent" text NOT NULL,
	ADD COLUMN "first_at" timestamp (3) with time zone NOT NULL,
	ADD COLUMN "cost_usd" numeric(40, 12) NOT NULL,
	ADD COLUMN "unfinished_cost_usd" numeric(40, 12) NOT NULL,
	ADD COLUMN "unpriced_tokens" double precision NOT NULL,
	ADD COLUMN "cache_write_1h_tokens" double precision NOT NULL,
	ADD COLUMN "reasoning_tokens" double precision NOT NULL,
	DROP CONSTRAINT "usage_sums_pk",
	ADD CONSTRAINT "usage_sums_pk" PRIMARY KEY("generation","at","run","model","backend","agent","device_id","plan","subagent");
--> statement-breakpoint
CREATE INDEX "sums_by_plan" ON "usage_sums" ("plan") WHERE plan <> '';--> statement-breakpoint
CREATE INDEX "counts_by_plan" ON "usage_counts" ("name") WHERE figure in ('plan_link', 'published_change');
--> statement-breakpoint
-- A restore drops every table, and a view on a table would stop it. PostgreSQL does not track what a function's text
-- reads, so the views read this function. They outlast a restore with their grants, and this migration may meet them.
CREATE OR REPLACE FUNCTION "planhouse_spend"() RETURNS TABLE (
	"at" timestamptz, "run" text, "source" text, "model" text, "project" text, "project_id" uuid, "person" text,
	"person_id" uuid, "tokens" float8, "spend_usd" numeric, "reported_usd" numeric, "subscription_usd" numeric,
	"unpriced_tokens" float8, "plans" text[]
) LANGUAGE sql STABLE SECURITY DEFINER AS $$
	WITH own AS MATERIALIZED (
		SELECT generation, source, projects.name AS project, projects.id AS project_id, people.name AS person, person_id,
			EXISTS (
				SELECT FROM subscriptions AS paid
				WHERE paid.source = projects.source AND coalesce(paid.person_id, people.id) = people.id
			) AS is_subscription
		FROM projects JOIN people ON people.id = person_id
	), links AS (
		SELECT generation, run, array_agg(DISTINCT name) AS plans FROM usage_counts WHERE figure = 'plan_link' GROUP BY 1, 2
	)
	SELECT first_at, run, source, model, project, project_id, person, person_id, tokens + unfinished_tokens,
		CASE WHEN is_subscription THEN 0 ELSE cost_usd END,
		CASE WHEN is_subscription THEN 0 ELSE reported_cost_usd + unfinished_reported_cost_usd END,
		CASE WHEN is_subscription THEN cost_usd ELSE 0 END,
		unpriced_tokens, array_remove(plan || links.plans, '')
	FROM usage_sums JOIN own USING (generation) LEFT JOIN links USING (generation, run) WHERE observations > 0
$$;
--> statement-breakpoint
-- The function runs with its owner's rights. So not everyone may call it, and no temporary table can stand in for ours.
REVOKE ALL ON FUNCTION "planhouse_spend"() FROM PUBLIC;--> statement-breakpoint
DO $$ BEGIN
	EXECUTE format('ALTER FUNCTION planhouse_spend() SET search_path = %I, pg_temp', current_schema());
END $$;
--> statement-breakpoint
CREATE OR REPLACE VIEW "spend_by_day" AS
	SELECT at::date AS day, person, person_id, project, project_id, source, model, sum(tokens) AS tokens,
		sum(spend_usd) AS spend_usd, sum(reported_usd) AS reported_usd, sum(spend_usd - reported_usd) AS estimated_usd,
		sum(subscription_usd) AS subscription_usd, sum(unpriced_tokens) AS unpriced_tokens
	FROM planhouse_spend() GROUP BY 1, 2, 3, 4, 5, 6, 7;
--> statement-breakpoint
CREATE OR REPLACE VIEW "spend_by_run" AS
	SELECT run, person, person_id, project, project_id, source, min(at) AS started_at, sum(tokens) AS tokens,
		sum(spend_usd) AS spend_usd, sum(reported_usd) AS reported_usd, sum(spend_usd - reported_usd) AS estimated_usd,
		sum(subscription_usd) AS subscription_usd, sum(unpriced_tokens) AS unpriced_tokens
	FROM planhouse_spend() GROUP BY 1, 2, 3, 4, 5, 6;
--> statement-breakpoint
CREATE OR REPLACE VIEW "spend_by_plan" AS
	SELECT plan, at::date AS day, person, person_id, project, project_id, source, sum(tokens) AS tokens,
		sum(spend_usd) AS spend_usd, sum(reported_usd) AS reported_usd, sum(spend_usd - reported_usd) AS estimated_usd,
		sum(subscription_usd) AS subscription_usd, sum(unpriced_tokens) AS unpriced_tokens
	FROM planhouse_spend(), unnest(plans) AS plan GROUP BY 1, 2, 3, 4, 5, 6, 7;
