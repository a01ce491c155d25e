-- Several people can send rows of one history, each to a Project of their own.
ALTER TABLE "history_cursors" DROP CONSTRAINT "history_cursors_history_histories_hash_fk";--> statement-breakpoint
ALTER TABLE "histories" DROP CONSTRAINT "histories_pkey";--> statement-breakpoint
ALTER TABLE "histories" ADD CONSTRAINT "histories_hash_project_id_pk" PRIMARY KEY("hash","project_id");--> statement-breakpoint

-- Their rows used to join the Project of whoever sent the history first. Each block names its device, so such blocks
-- move to a new Project. Its id is derived, so that migrating an old backup gives the same id again.
CREATE TEMPORARY TABLE "moved_blocks" AS
SELECT "usage_blocks"."id" AS "block", "generation" AS "old_generation", "projects"."id" AS "old_project", "devices"."person_id",
	overlay(overlay(md5("projects"."id" || ' ' || "devices"."person_id") PLACING '8' FROM 13) PLACING '8' FROM 17)::uuid AS "new_project"
FROM "usage_blocks" JOIN "projects" USING ("generation") JOIN "devices" ON "devices"."id" = "device_id"
WHERE "devices"."person_id" <> "projects"."person_id";--> statement-breakpoint
CREATE TEMPORARY TABLE "split_projects" AS
SELECT DISTINCT "old_project", "person_id", "new_project" FROM "moved_blocks";--> statement-breakpoint
INSERT INTO "projects" ("id", "person_id", "name", "is_renamed", "created_at")
SELECT "new_project", "split_projects"."person_id", "name", "is_renamed", "created_at"
FROM "split_projects" JOIN "projects" ON "id" = "old_project";--> statement-breakpoint
INSERT INTO "histories" ("hash", "project_id")
SELECT DISTINCT "hash", "new_project"
FROM "split_projects" JOIN "histories" ON "project_id" = "old_project" JOIN "devices" USING ("person_id")
JOIN "history_cursors" ON "history" = "hash" AND "device_id" = "devices"."id";--> statement-breakpoint
UPDATE "journals" SET "project_id" = (
	SELECT "new_project" FROM "split_projects" WHERE "old_project" = "project_id" AND "person_id" = "devices"."person_id"
) FROM "devices", "projects"
WHERE "devices"."id" = "device_id" AND "projects"."id" = "project_id" AND "devices"."person_id" <> "projects"."person_id";--> statement-breakpoint
UPDATE "usage_blocks" SET "generation" = "projects"."generation"
FROM "moved_blocks" JOIN "projects" ON "projects"."id" = "new_project"
WHERE "usage_blocks"."generation" = "old_generation" AND "usage_blocks"."id" = "block";--> statement-breakpoint
UPDATE "usage_ties" SET "generation" = "projects"."generation"
FROM "moved_blocks" JOIN "projects" ON "projects"."id" = "new_project"
WHERE "usage_ties"."generation" = "old_generation" AND "usage_ties"."block" = "moved_blocks"."block";--> statement-breakpoint

-- A new Project has no export approval. Its items that never left are dropped. The others stay on record, so that
-- approving the Project later sends none of them twice.
DELETE FROM "export_parcels" USING "moved_blocks"
WHERE "generation" = "old_generation" AND "export_parcels"."block" = "moved_blocks"."block"
	AND "state" IN ('held', 'pending', 'refused') AND NOT "was_sent";--> statement-breakpoint
UPDATE "export_parcels" SET "state" = 'unconfirmed', "code" = coalesce("code", 'uncertain'), "due_at" = "changed_at"
FROM "moved_blocks"
WHERE "generation" = "old_generation" AND "export_parcels"."block" = "moved_blocks"."block"
	AND "state" IN ('pending', 'refused', 'resending');--> statement-breakpoint
UPDATE "export_parcels" SET "project_id" = "new_project", "generation" = "projects"."generation", "returns_to" = NULL
FROM "moved_blocks" JOIN "projects" ON "projects"."id" = "new_project"
WHERE "export_parcels"."generation" = "old_generation" AND "export_parcels"."block" = "moved_blocks"."block";--> statement-breakpoint
DELETE FROM "export_payloads" USING "moved_blocks"
WHERE "generation" = "old_generation" AND "export_payloads"."block" = "moved_blocks"."block"
	AND "moved_blocks"."block" NOT IN (SELECT "block" FROM "export_parcels");--> statement-breakpoint
UPDATE "export_payloads" SET "generation" = "projects"."generation"
FROM "moved_blocks" JOIN "projects" ON "projects"."id" = "new_project"
WHERE "export_payloads"."generation" = "old_generation" AND "export_payloads"."block" = "moved_blocks"."block";--> statement-breakpoint
DROP TABLE "moved_blocks", "split_projects";
