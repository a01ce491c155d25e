ALTER TABLE "export_outbox" ADD COLUMN "costs" jsonb;--> statement-breakpoint
ALTER TABLE "journals" ADD COLUMN "clock_ahead_ms" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "history_cursors" ADD COLUMN "claimed_line" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "history_cursors" ADD COLUMN "last_block" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
INSERT INTO "history_cursors" ("history", "device_id", "through_line", "claimed_line", "last_block")
SELECT "history", "device_id", 0, "through_line", "through_block" FROM "lost_lines"
WHERE "device_id" IN (SELECT "id" FROM "devices")
ON CONFLICT ("history", "device_id") DO UPDATE
SET "claimed_line" = excluded."claimed_line", "last_block" = excluded."last_block";--> statement-breakpoint
DROP TABLE "lost_lines";
