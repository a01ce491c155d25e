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
