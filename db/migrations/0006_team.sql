-- A person who was removed and then invited again by name used to get a second row. Such rows become one, with the
-- first one's id and the last one's standing. The audit list tells them from a stranger whose laptop merely has the
-- same user name, who stays apart.
CREATE TEMPORARY TABLE "merged_people" AS
WITH "returned" AS (
	SELECT * FROM "people" WHERE EXISTS (
		SELECT FROM "audit_entries"
		WHERE "action" IN ('invited', 'sign_in_link_made')
			AND "at" BETWEEN "people"."created_at" AND "people"."created_at" + interval '10 seconds'
			AND lower("subject") IN (
				lower('for a laptop of ' || "people"."name"),
				lower('for ' || "people"."name" || ', as owner'),
				lower('for ' || "people"."name" || ', as viewer')
			)
	) OR EXISTS (SELECT FROM "devices" WHERE "is_local" AND "person_id" = "people"."id")
), "kept" AS (
	SELECT DISTINCT ON (lower("name")) "id", "name", "removed_at" FROM "people" ORDER BY lower("name"), "created_at", "removed_at"
)
SELECT "returned"."id" AS "merged_id", "kept"."id" AS "kept_id", "returned"."removed_at" AS "last_removed_at"
FROM "kept" JOIN "returned" ON lower("returned"."name") = lower("kept"."name")
WHERE "returned"."id" <> "kept"."id" AND "returned"."created_at" >= "kept"."removed_at";--> statement-breakpoint
UPDATE "projects" SET "person_id" = "kept_id" FROM "merged_people" WHERE "person_id" = "merged_id";--> statement-breakpoint
UPDATE "devices" SET "person_id" = "kept_id" FROM "merged_people" WHERE "person_id" = "merged_id";--> statement-breakpoint
UPDATE "sign_ins" SET "person_id" = "kept_id" FROM "merged_people" WHERE "person_id" = "merged_id";--> statement-breakpoint
UPDATE "one_time_links" SET "person_id" = "kept_id" FROM "merged_people" WHERE "person_id" = "merged_id";--> statement-breakpoint
UPDATE "one_time_links" SET "made_by" = "kept_id" FROM "merged_people" WHERE "made_by" = "merged_id";--> statement-breakpoint
DELETE FROM "people" USING "merged_people" WHERE "id" = "merged_id";--> statement-breakpoint
UPDATE "people" SET "removed_at" = (
	SELECT "last_removed_at" FROM "merged_people" WHERE "kept_id" = "people"."id" ORDER BY 1 DESC NULLS FIRST LIMIT 1
) WHERE "id" IN (SELECT "kept_id" FROM "merged_people");--> statement-breakpoint
DROP TABLE "merged_people";
