ALTER TABLE "revisions" ADD COLUMN "person_id" uuid;--> statement-breakpoint
ALTER TABLE "revisions" ADD CONSTRAINT "revisions_person_id_people_id_fk" FOREIGN KEY ("person_id") REFERENCES "people"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "revisions_by_person" ON "revisions" USING btree ("person_id") WHERE person_id is not null;--> statement-breakpoint
ALTER TABLE "comments" ADD COLUMN "person_id" uuid;--> statement-breakpoint
ALTER TABLE "comments" ADD COLUMN "person_name" text;--> statement-breakpoint
ALTER TABLE "comments" ADD COLUMN "standing" text;--> statement-breakpoint
CREATE UNIQUE INDEX "one_standing_verdict" ON "comments" USING btree ("space_id","person_id") WHERE standing is not null;--> statement-breakpoint
ALTER TABLE "links" DROP CONSTRAINT "known_scope";--> statement-breakpoint
ALTER TABLE "links" ADD CONSTRAINT "known_scope" CHECK (scope in ('readonly', 'reviewer', 'maintainer'));
