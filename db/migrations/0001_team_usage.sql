CREATE TABLE "device_addresses" (
	"address" text NOT NULL,
	"device_id" uuid NOT NULL,
	"trusted_until" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "device_addresses_address_device_id_pk" PRIMARY KEY("address","device_id")
);
--> statement-breakpoint
CREATE TABLE "devices" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"person_id" uuid NOT NULL,
	"name" text NOT NULL,
	"is_local" boolean NOT NULL,
	"connected_at" timestamp (3) with time zone NOT NULL,
	"last_seen_at" timestamp (3) with time zone NOT NULL,
	"revoked_at" timestamp (3) with time zone,
	"last_row_at" timestamp (3) with time zone,
	"collector_version" text,
	"unselected_projects" integer
);
--> statement-breakpoint
CREATE TABLE "keys" (
	"name" text PRIMARY KEY NOT NULL,
	"secret" "bytea" NOT NULL
);
--> statement-breakpoint
CREATE TABLE "one_time_links" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"grants" text NOT NULL,
	"person_id" uuid,
	"made_by" uuid,
	"created_at" timestamp (3) with time zone NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "known_grant" CHECK (grants in ('owner', 'viewer', 'device'))
);
--> statement-breakpoint
CREATE TABLE "people" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"name" text NOT NULL,
	"created_at" timestamp (3) with time zone NOT NULL,
	"removed_at" timestamp (3) with time zone
);
--> statement-breakpoint
CREATE TABLE "sign_ins" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"role" text NOT NULL,
	"person_id" uuid,
	"user_agent" text NOT NULL,
	"created_at" timestamp (3) with time zone NOT NULL,
	"last_seen_at" timestamp (3) with time zone NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL,
	"ended_at" timestamp (3) with time zone,
	CONSTRAINT "known_role" CHECK (role in ('owner', 'viewer'))
);
--> statement-breakpoint
CREATE TABLE "discarded_ledgers" (
	"ledger" integer PRIMARY KEY NOT NULL
);
--> statement-breakpoint
CREATE TABLE "histories" (
	"hash" text PRIMARY KEY NOT NULL,
	"project_id" uuid NOT NULL
);
--> statement-breakpoint
CREATE TABLE "history_cursors" (
	"history" text NOT NULL,
	"device_id" uuid NOT NULL,
	"through_line" integer NOT NULL,
	CONSTRAINT "history_cursors_history_device_id_pk" PRIMARY KEY("history","device_id")
);
--> statement-breakpoint
CREATE TABLE "journals" (
	"device_id" uuid NOT NULL,
	"folder" text NOT NULL,
	"project_id" uuid,
	"name" text NOT NULL,
	"is_selected" boolean DEFAULT true NOT NULL,
	"state" text DEFAULT 'readable' NOT NULL,
	"torn_tail" boolean DEFAULT false NOT NULL,
	"recording" boolean,
	"reported_at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "journals_device_id_folder_pk" PRIMARY KEY("device_id","folder")
);
--> statement-breakpoint
CREATE TABLE "projects" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"person_id" uuid NOT NULL,
	"name" text NOT NULL,
	"is_renamed" boolean DEFAULT false NOT NULL,
	"created_at" timestamp (3) with time zone NOT NULL,
	"cleared_at" timestamp (3) with time zone,
	"ledger" serial NOT NULL,
	"rows" bigint DEFAULT 0 NOT NULL,
	"damaged_lines" bigint DEFAULT 0 NOT NULL,
	"recorded_through" timestamp (3) with time zone,
	"subjects" text[] DEFAULT '{}' NOT NULL
);
--> statement-breakpoint
CREATE TABLE "usage_blocks" (
	"ledger" integer NOT NULL,
	"id" bigserial NOT NULL,
	"device_id" uuid NOT NULL,
	"rows" "bytea" NOT NULL,
	CONSTRAINT "usage_blocks_ledger_id_pk" PRIMARY KEY("ledger","id")
);
--> statement-breakpoint
CREATE TABLE "usage_boundaries" (
	"ledger" integer NOT NULL,
	"at" timestamp (3) with time zone NOT NULL,
	"line" integer NOT NULL,
	"enabled" boolean NOT NULL
);
--> statement-breakpoint
CREATE TABLE "usage_days" (
	"ledger" integer NOT NULL,
	"day" integer NOT NULL,
	"sums" "bytea" NOT NULL,
	CONSTRAINT "usage_days_ledger_day_pk" PRIMARY KEY("ledger","day")
);
--> statement-breakpoint
CREATE TABLE "usage_keys" (
	"scope" bigint NOT NULL,
	"id" uuid NOT NULL,
	CONSTRAINT "usage_keys_scope_id_pk" PRIMARY KEY("scope","id")
);
--> statement-breakpoint
CREATE TABLE "usage_spans" (
	"ledger" integer NOT NULL,
	"figure" text NOT NULL,
	"first" integer NOT NULL,
	"last" integer NOT NULL,
	"superseded" integer NOT NULL,
	"count" integer NOT NULL,
	CONSTRAINT "usage_spans_ledger_figure_first_last_superseded_pk" PRIMARY KEY("ledger","figure","first","last","superseded")
);
--> statement-breakpoint
CREATE TABLE "usage_ties" (
	"ledger" integer NOT NULL,
	"tie" text NOT NULL,
	"block" bigint NOT NULL,
	CONSTRAINT "usage_ties_ledger_tie_block_pk" PRIMARY KEY("ledger","tie","block")
);
--> statement-breakpoint
ALTER TABLE "device_addresses" ADD CONSTRAINT "device_addresses_device_id_devices_id_fk" FOREIGN KEY ("device_id") REFERENCES "public"."devices"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "devices" ADD CONSTRAINT "devices_person_id_people_id_fk" FOREIGN KEY ("person_id") REFERENCES "public"."people"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "one_time_links" ADD CONSTRAINT "one_time_links_person_id_people_id_fk" FOREIGN KEY ("person_id") REFERENCES "public"."people"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "one_time_links" ADD CONSTRAINT "one_time_links_made_by_people_id_fk" FOREIGN KEY ("made_by") REFERENCES "public"."people"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "sign_ins" ADD CONSTRAINT "sign_ins_person_id_people_id_fk" FOREIGN KEY ("person_id") REFERENCES "public"."people"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "histories" ADD CONSTRAINT "histories_project_id_projects_id_fk" FOREIGN KEY ("project_id") REFERENCES "public"."projects"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "history_cursors" ADD CONSTRAINT "history_cursors_history_histories_hash_fk" FOREIGN KEY ("history") REFERENCES "public"."histories"("hash") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "history_cursors" ADD CONSTRAINT "history_cursors_device_id_devices_id_fk" FOREIGN KEY ("device_id") REFERENCES "public"."devices"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "journals" ADD CONSTRAINT "journals_device_id_devices_id_fk" FOREIGN KEY ("device_id") REFERENCES "public"."devices"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "journals" ADD CONSTRAINT "journals_project_id_projects_id_fk" FOREIGN KEY ("project_id") REFERENCES "public"."projects"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "projects" ADD CONSTRAINT "projects_person_id_people_id_fk" FOREIGN KEY ("person_id") REFERENCES "public"."people"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE UNIQUE INDEX "one_local_device" ON "devices" USING btree ("is_local") WHERE is_local and revoked_at is null;--> statement-breakpoint
CREATE UNIQUE INDEX "people_by_name" ON "people" USING btree (lower(name)) WHERE removed_at is null;--> statement-breakpoint
CREATE INDEX "boundaries_by_ledger" ON "usage_boundaries" USING btree ("ledger","at");--> statement-breakpoint
CREATE INDEX "spent_spans" ON "usage_spans" USING btree ("ledger") WHERE count = 0;--> statement-breakpoint
-- Both are packed already, and PostgreSQL's own compression would only cost time.
ALTER TABLE "usage_blocks" ALTER COLUMN "rows" SET STORAGE EXTERNAL;--> statement-breakpoint
ALTER TABLE "usage_days" ALTER COLUMN "sums" SET STORAGE EXTERNAL;--> statement-breakpoint
-- A UUID holds 122 bits from the strong random source, and needs no extension.
INSERT INTO "keys" VALUES ('token', sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())));
