ALTER TABLE "journals" ADD COLUMN "source" text DEFAULT 'wld' NOT NULL;--> statement-breakpoint
CREATE TABLE "usage_revisions" (
	"block" bigint NOT NULL,
	"event_id" uuid NOT NULL,
	"revision" integer NOT NULL,
	"generation" integer NOT NULL,
	CONSTRAINT "usage_revisions_event_id_revision_pk" PRIMARY KEY("event_id","revision")
);
