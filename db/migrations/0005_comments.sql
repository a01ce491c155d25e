ALTER TABLE "comments" ADD COLUMN "reply_to" uuid;--> statement-breakpoint
ALTER TABLE "comments" ADD COLUMN "is_reminder" boolean DEFAULT false NOT NULL;
