-- Fills the decision record from the state of the data. An old backup and the database that it is restored over are
-- each seeded, so an entry's id is derived from its content: the two then agree on which entries the backup has.
WITH "absent" AS (
	-- An earlier restore dropped what these are about, and did not note its kind. Only one kind will find the id.
	SELECT * FROM "absent_decisions"
	WHERE "id" NOT IN (SELECT "id" FROM "spaces") AND NOT EXISTS (SELECT FROM "links" WHERE "id" = "absent_decisions"."id")
), "seeds" ("step", "kind", "subject", "at", "details") AS (
	SELECT 1, 'person_reinstated', "person_id", max("connected_at"), '{}'::jsonb
	FROM "devices" WHERE "revoked_at" IS NULL AND "person_id" IN (SELECT "id" FROM "people" WHERE "removed_at" IS NULL)
	GROUP BY "person_id"
	UNION ALL
	SELECT 2, 'device_connected', "devices"."id", "connected_at",
		jsonb_build_object('name', "devices"."name", 'isLocal', "is_local", 'personId', "person_id", 'personName', "people"."name")
	FROM "devices" JOIN "people" ON "people"."id" = "person_id"
	UNION ALL SELECT 2, 'device_revoked', "id", "revoked_at", '{}' FROM "devices" WHERE "revoked_at" IS NOT NULL
	UNION ALL SELECT 3, 'device_confirmed', "id", "connected_at", '{}' FROM "devices" WHERE "revoked_at" IS NULL AND NOT "is_waiting"
	UNION ALL SELECT 3, 'person_removed', "id", "removed_at", '{}' FROM "people" WHERE "removed_at" IS NOT NULL
	UNION ALL
	SELECT 4, 'project_history_added', "id", "created_at", jsonb_build_object('name', "name", 'personId', "person_id", 'history', "hash")
	FROM "projects" JOIN "histories" ON "project_id" = "id"
	UNION ALL SELECT 5, 'project_cleared', "id", "cleared_at", '{}' FROM "projects" WHERE "cleared_at" IS NOT NULL
	UNION ALL SELECT 6, 'space_deleted', "id", NULL, '{}' FROM "deleted_spaces"
	UNION ALL SELECT 6, 'space_closed', "id", "closed_at", '{}' FROM "spaces" WHERE "closed_at" IS NOT NULL
	UNION ALL SELECT 6, 'space_frozen', "id", "frozen_at", '{}' FROM "spaces" WHERE "frozen_at" IS NOT NULL
	UNION ALL SELECT 6, 'link_revoked', "id", "revoked_at", '{}' FROM "links" WHERE "revoked_at" IS NOT NULL
	UNION ALL SELECT 6, 'comment_deleted', "id", NULL, '{}' FROM "comments" WHERE "ciphertext" IS NULL
	UNION ALL SELECT 6, 'comment_edited', "id", "edited_at", '{}' FROM "comments" WHERE "ciphertext" IS NOT NULL AND "edited_at" IS NOT NULL
	UNION ALL SELECT 6, 'comment_deleted', "id", NULL, '{}' FROM "absent" WHERE "at" = 'infinity'
	UNION ALL
	SELECT 6, "kind", "id", "at", '{}' FROM "absent", unnest(ARRAY['space_frozen', 'link_revoked', 'comment_edited']) AS "kind"
	WHERE "at" <> 'infinity'
)
INSERT INTO "decisions" ("id", "at", "kind", "subject", "details")
SELECT
	left(encode(sha256(convert_to(concat_ws(' ', "kind", "subject", extract(epoch FROM "at")::numeric(20, 3), "details" ->> 'history'), 'UTF8')), 'hex'), 32)::uuid,
	coalesce("at", now()), "kind", "subject", "details"
FROM "seeds" ORDER BY "step", "at", "kind"
ON CONFLICT DO NOTHING;--> statement-breakpoint
DROP TABLE "deleted_spaces", "absent_decisions";--> statement-breakpoint
UPDATE "keys" SET "name" = 'copy' WHERE "name" = 'lineage';
