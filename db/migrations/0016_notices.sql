CREATE TABLE "channels" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"name" text NOT NULL,
	"url" text NOT NULL,
	"signing_secret" text,
	"sends_names" boolean NOT NULL,
	"is_local_endpoint" boolean NOT NULL,
	"quiet_through" timestamp (3) with time zone
);--> statement-breakpoint
CREATE UNIQUE INDEX "channels_by_name" ON "channels" USING btree (lower(name));--> statement-breakpoint
CREATE TABLE "notices" (
	"id" text PRIMARY KEY NOT NULL,
	"position" bigserial NOT NULL,
	"channel_id" uuid NOT NULL,
	"message" jsonb NOT NULL,
	"created_at" timestamp (3) with time zone NOT NULL,
	"state" text NOT NULL,
	"problem" text
);--> statement-breakpoint
CREATE INDEX "notices_by_channel" ON "notices" USING btree ("channel_id","position");--> statement-breakpoint
CREATE TABLE "budgets" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"usd" double precision NOT NULL,
	"person_id" uuid,
	"project_name" text,
	"set_at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "budgets_person_id_people_id_fk" FOREIGN KEY ("person_id") REFERENCES "people"("id")
);--> statement-breakpoint
CREATE TABLE "announcements" (
	"space_id" uuid PRIMARY KEY NOT NULL,
	"channel_id" uuid NOT NULL,
	"link_id" uuid NOT NULL,
	"person_id" uuid,
	"told_through" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "announcements_space_id_spaces_id_fk" FOREIGN KEY ("space_id") REFERENCES "spaces"("id") ON DELETE cascade,
	CONSTRAINT "announcements_channel_id_channels_id_fk" FOREIGN KEY ("channel_id") REFERENCES "channels"("id") ON DELETE cascade,
	CONSTRAINT "announcements_person_id_people_id_fk" FOREIGN KEY ("person_id") REFERENCES "people"("id")
);--> statement-breakpoint
CREATE TABLE "job_failures" (
	"name" text PRIMARY KEY NOT NULL,
	"first_failed_at" timestamp (3) with time zone NOT NULL,
	"cause" text NOT NULL
);
