CREATE TABLE "deleted_spaces" (
	"id" uuid PRIMARY KEY NOT NULL
);
--> statement-breakpoint
CREATE TABLE "audit_entries" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"at" timestamp (3) with time zone NOT NULL,
	"position" bigserial NOT NULL,
	"action" text NOT NULL,
	"subject" text NOT NULL,
	"channel" text NOT NULL,
	"name" text NOT NULL,
	"address" text
);
--> statement-breakpoint
ALTER TABLE "spaces" ADD COLUMN "frozen_at" timestamp (3) with time zone;--> statement-breakpoint
CREATE INDEX "audit_by_time" ON "audit_entries" USING btree ("at","position");--> statement-breakpoint
CREATE INDEX "audit_by_action" ON "audit_entries" USING btree ("action","at");
--> statement-breakpoint
CREATE TABLE "last_restore" (
	"is_only" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"restored_at" timestamp (3) with time zone NOT NULL,
	"through_block" bigint NOT NULL,
	CONSTRAINT "one_restore_row" CHECK (is_only)
);
--> statement-breakpoint
CREATE TABLE "lost_lines" (
	"history" text NOT NULL,
	"device_id" uuid NOT NULL,
	"through_line" integer NOT NULL,
	"through_block" bigint DEFAULT 0 NOT NULL,
	CONSTRAINT "lost_lines_history_device_id_pk" PRIMARY KEY("history","device_id")
);
--> statement-breakpoint
ALTER TABLE "devices" ADD COLUMN "is_waiting" boolean DEFAULT false NOT NULL;
--> statement-breakpoint
CREATE TABLE "imported_files" (
	"stamp" text PRIMARY KEY NOT NULL
);
--> statement-breakpoint
CREATE TABLE "imported_spaces" (
	"space_id" uuid PRIMARY KEY NOT NULL,
	"origin" text NOT NULL,
	"updated_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "imported_spaces" ADD CONSTRAINT "imported_spaces_space_id_spaces_id_fk" FOREIGN KEY ("space_id") REFERENCES "public"."spaces"("id") ON DELETE cascade ON UPDATE no action;
--> statement-breakpoint
ALTER TABLE "usage_ties" ALTER COLUMN "tie" SET DATA TYPE bigint USING hashtextextended("tie", 0);
--> statement-breakpoint
CREATE TABLE "absent_decisions" (
	"id" uuid PRIMARY KEY NOT NULL,
	"at" timestamp (3) with time zone NOT NULL
);
