-- A person who was removed and then invited again by name used to get a second row. Each such pair becomes the later
-- row. The audit list tells them from a stranger whose laptop merely has the same user name, who stays apart.
CREATE TEMPORARY TABLE "merged_people" AS
SELECT DISTINCT ON ("earlier"."id") "earlier"."id" AS "old_id", "later"."id" AS "new_id"
FROM "people" AS "earlier" JOIN "people" AS "later"
	ON lower("later"."name") = lower("earlier"."name") AND "later"."id" <> "earlier"."id"
	AND "later"."created_at" >= "earlier"."removed_at" AND ("later"."created_at", "later"."id") > ("earlier"."created_at", "earlier"."id")
WHERE EXISTS (
	SELECT FROM "audit_entries"
	WHERE "action" IN ('invited', 'sign_in_link_made')
		AND "at" BETWEEN "later"."created_at" AND "later"."created_at" + interval '10 seconds'
		AND lower("subject") IN (
			lower('for a laptop of ' || "later"."name"),
			lower('for ' || "later"."name" || ', as owner'),
			lower('for ' || "later"."name" || ', as viewer')
		)
) OR EXISTS (SELECT FROM "devices" WHERE "is_local" AND "person_id" = "later"."id")
ORDER BY "earlier"."id", "later"."created_at" DESC, "later"."id" DESC;--> statement-breakpoint
UPDATE "projects" SET "person_id" = "new_id" FROM "merged_people" WHERE "person_id" = "old_id";--> statement-breakpoint
UPDATE "devices" SET "person_id" = "new_id" FROM "merged_people" WHERE "person_id" = "old_id";--> statement-breakpoint
UPDATE "sign_ins" SET "person_id" = "new_id" FROM "merged_people" WHERE "person_id" = "old_id";--> statement-breakpoint
DELETE FROM "one_time_links" USING "merged_people" WHERE "old_id" IN ("person_id", "made_by");--> statement-breakpoint
DELETE FROM "people" USING "merged_people" WHERE "id" = "old_id";--> statement-breakpoint
DROP TABLE "merged_people";
