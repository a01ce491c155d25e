CREATE TABLE "connection_tests" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"destination_id" uuid NOT NULL,
	"is_taken" boolean DEFAULT false NOT NULL,
	"result" jsonb
);
--> statement-breakpoint
CREATE TABLE "destinations" (
	"id" uuid PRIMARY KEY NOT NULL,
	"name" text NOT NULL,
	"exporter_id" text NOT NULL,
	"endpoint" text NOT NULL,
	"target_id" integer NOT NULL,
	"send_names" boolean NOT NULL,
	"sealed_credentials" "bytea",
	"saved_keys" text[] NOT NULL,
	"revision" integer DEFAULT 0 NOT NULL,
	"trouble" jsonb,
	"next_read_at" timestamp (3) with time zone,
	"last_attempt_at" timestamp (3) with time zone,
	CONSTRAINT "one_destination_a_target" UNIQUE("target_id")
);
--> statement-breakpoint
CREATE TABLE "export_approvals" (
	"destination_id" uuid NOT NULL,
	"project_id" uuid NOT NULL,
	"since" timestamp (3) with time zone,
	"queued_through_block" bigint NOT NULL,
	"void_through_block" jsonb DEFAULT '{}'::jsonb NOT NULL,
	CONSTRAINT "export_approvals_destination_id_project_id_pk" PRIMARY KEY("destination_id","project_id")
);
--> statement-breakpoint
CREATE TABLE "export_parcels" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"target_id" integer NOT NULL,
	"project_id" uuid NOT NULL,
	"ledger" integer,
	"block" bigint NOT NULL,
	"size" smallint GENERATED ALWAYS AS (cardinality(places)) STORED NOT NULL,
	"state" text NOT NULL,
	"code" text,
	"queued_at" timestamp (3) with time zone NOT NULL,
	"changed_at" timestamp (3) with time zone NOT NULL,
	"due_at" timestamp (3) with time zone,
	"reads" smallint NOT NULL,
	"was_sent" boolean NOT NULL,
	"is_suspect" boolean NOT NULL,
	"returns_to" integer,
	"names" jsonb,
	"places" smallint[] NOT NULL
);
--> statement-breakpoint
CREATE TABLE "export_payloads" (
	"ledger" integer NOT NULL,
	"block" bigint NOT NULL,
	"lines" "bytea" NOT NULL,
	CONSTRAINT "export_payloads_ledger_block_pk" PRIMARY KEY("ledger","block")
);
--> statement-breakpoint
CREATE TABLE "export_targets" (
	"id" serial PRIMARY KEY NOT NULL,
	"endpoint" text NOT NULL,
	"external_project" text NOT NULL,
	CONSTRAINT "one_target" UNIQUE("endpoint","external_project")
);
--> statement-breakpoint
CREATE TABLE "exporters" (
	"id" text PRIMARY KEY NOT NULL,
	"version" text NOT NULL,
	"source" text NOT NULL,
	"digest" text NOT NULL,
	"credentials" jsonb NOT NULL,
	"archive" "bytea" NOT NULL,
	"approved_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "sidecar" (
	"is_only" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"public_key" text NOT NULL,
	"seen_at" timestamp (3) with time zone,
	CONSTRAINT "one_sidecar_row" CHECK (is_only)
);
--> statement-breakpoint
ALTER TABLE "journals" ADD COLUMN "read_to_end_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "journals" ADD COLUMN "exported_by_wld" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "connection_tests" ADD CONSTRAINT "connection_tests_destination_id_destinations_id_fk" FOREIGN KEY ("destination_id") REFERENCES "public"."destinations"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "destinations" ADD CONSTRAINT "destinations_target_id_export_targets_id_fk" FOREIGN KEY ("target_id") REFERENCES "public"."export_targets"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "export_approvals" ADD CONSTRAINT "export_approvals_destination_id_destinations_id_fk" FOREIGN KEY ("destination_id") REFERENCES "public"."destinations"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "export_approvals" ADD CONSTRAINT "export_approvals_project_id_projects_id_fk" FOREIGN KEY ("project_id") REFERENCES "public"."projects"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE UNIQUE INDEX "destinations_by_name" ON "destinations" USING btree (lower(name));--> statement-breakpoint
CREATE INDEX "parcels_by_block" ON "export_parcels" USING btree ("target_id","block");--> statement-breakpoint
CREATE INDEX "due_parcels" ON "export_parcels" USING btree ("target_id","state","due_at","block","id") WHERE due_at is not null;--> statement-breakpoint
CREATE INDEX "latest_parcels" ON "export_parcels" USING btree ("target_id","changed_at") WHERE code is not null;--> statement-breakpoint
INSERT INTO "keys" VALUES ('reference', sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())));
