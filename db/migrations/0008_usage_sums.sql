-- The sums move from packed cells into ordinary tables. No Project has a version of its sums yet, so the server, or
-- the first report, makes them again from "usage_blocks".
DROP TABLE "usage_days";--> statement-breakpoint
DROP TABLE "usage_spans";--> statement-breakpoint
ALTER TABLE "usage_ties" RENAME TO "usage_groups";--> statement-breakpoint
ALTER TABLE "usage_groups" RENAME COLUMN "tie" TO "id_hash";--> statement-breakpoint
ALTER TABLE "usage_groups" RENAME CONSTRAINT "usage_ties_generation_tie_block_pk" TO "usage_groups_generation_id_hash_block_pk";--> statement-breakpoint
ALTER TABLE "projects" DROP COLUMN "subjects";--> statement-breakpoint
ALTER TABLE "projects" ADD COLUMN "source" text DEFAULT 'wld' NOT NULL;--> statement-breakpoint
ALTER TABLE "projects" ADD COLUMN "former_names" text[] DEFAULT '{}' NOT NULL;--> statement-breakpoint
ALTER TABLE "projects" ADD COLUMN "recorded_from" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "projects" ADD COLUMN "sums_version" text;--> statement-breakpoint
ALTER TABLE "projects" ADD COLUMN "summed_through_block" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
-- A Project that an owner has renamed used to have the name that its laptops still report.
UPDATE "projects" SET "former_names" = ARRAY(
	SELECT DISTINCT "name" FROM "journals" WHERE "project_id" = "projects"."id" AND "name" <> "projects"."name"
) WHERE "is_renamed";--> statement-breakpoint
CREATE TABLE "usage_sums" (
	"generation" integer NOT NULL,
	"at" timestamp (3) with time zone NOT NULL,
	"run" text NOT NULL,
	"model" text NOT NULL,
	"backend" text NOT NULL,
	"agent" text NOT NULL,
	"device_id" uuid NOT NULL,
	"observations" integer NOT NULL,
	"overlapping_rows" integer NOT NULL,
	"tokens" double precision NOT NULL,
	"reported_cost_usd" numeric(40, 12) NOT NULL,
	"estimated_cost_usd" numeric(40, 12) NOT NULL,
	"latency_ms" double precision NOT NULL,
	"input_tokens" double precision NOT NULL,
	"output_tokens" double precision NOT NULL,
	"cache_read_tokens" double precision NOT NULL,
	"cache_write_tokens" double precision NOT NULL,
	"tokens_exclusions" integer NOT NULL,
	"reported_cost_usd_exclusions" integer NOT NULL,
	"estimated_cost_usd_exclusions" integer NOT NULL,
	"latency_ms_exclusions" integer NOT NULL,
	"input_tokens_exclusions" integer NOT NULL,
	"output_tokens_exclusions" integer NOT NULL,
	"cache_read_tokens_exclusions" integer NOT NULL,
	"cache_write_tokens_exclusions" integer NOT NULL,
	"unfinished_tokens" double precision NOT NULL,
	"unfinished_reported_cost_usd" numeric(40, 12) NOT NULL,
	"unfinished_estimated_cost_usd" numeric(40, 12) NOT NULL,
	CONSTRAINT "usage_sums_pk" PRIMARY KEY("generation","at","run","model","backend","agent","device_id")
);
--> statement-breakpoint
CREATE TABLE "usage_counts" (
	"generation" integer NOT NULL,
	"at" timestamp (3) with time zone NOT NULL,
	"figure" text NOT NULL,
	"run" text NOT NULL,
	"name" text NOT NULL,
	"outcome" text NOT NULL,
	"count" double precision NOT NULL,
	"started_by_person" integer NOT NULL,
	CONSTRAINT "usage_counts_pk" PRIMARY KEY("generation","at","figure","run","name","outcome")
);
--> statement-breakpoint
CREATE TABLE "usage_tool_calls" (
	"generation" integer NOT NULL,
	"at" timestamp (3) with time zone NOT NULL,
	"name" text NOT NULL,
	"outcome" text NOT NULL,
	"count" integer NOT NULL,
	"run" text NOT NULL,
	CONSTRAINT "usage_tool_calls_pk" PRIMARY KEY("generation","at","run","name","outcome")
);
--> statement-breakpoint
CREATE TABLE "usage_tool_days" (
	"generation" integer NOT NULL,
	"at" timestamp (3) with time zone NOT NULL,
	"name" text NOT NULL,
	"outcome" text NOT NULL,
	"count" integer NOT NULL,
	CONSTRAINT "usage_tool_days_pk" PRIMARY KEY("generation","at","name","outcome")
);
--> statement-breakpoint
CREATE TABLE "usage_spans" (
	"generation" integer NOT NULL,
	"figure" text NOT NULL,
	"first_at" timestamp (3) with time zone NOT NULL,
	"last_at" timestamp (3) with time zone NOT NULL,
	"superseded_at" timestamp (3) with time zone NOT NULL,
	"count" integer NOT NULL,
	CONSTRAINT "usage_spans_pk" PRIMARY KEY("generation","last_at","first_at","superseded_at","figure")
);
