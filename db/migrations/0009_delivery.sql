-- A target can have several addresses, so a destination keeps its own external project.
ALTER TABLE "destinations" DROP CONSTRAINT "destinations_target_id_export_targets_id_fk";--> statement-breakpoint
ALTER TABLE "destinations" ADD COLUMN "external_project" text, ADD COLUMN "read_problem" text, ADD COLUMN "dismissed_at" timestamp (3) with time zone;--> statement-breakpoint
UPDATE "destinations" SET "external_project" = (SELECT "external_project" FROM "export_targets" WHERE "id" = "target_id");--> statement-breakpoint
ALTER TABLE "destinations" ALTER COLUMN "external_project" SET NOT NULL;--> statement-breakpoint
ALTER TABLE "export_targets" RENAME TO "export_addresses";--> statement-breakpoint
ALTER TABLE "export_addresses" RENAME COLUMN "id" TO "target_id";--> statement-breakpoint
ALTER SEQUENCE "export_targets_id_seq" RENAME TO "export_addresses_target_id_seq";--> statement-breakpoint
ALTER TABLE "export_addresses" DROP CONSTRAINT "export_targets_pkey", DROP CONSTRAINT "one_target", ADD CONSTRAINT "one_address" PRIMARY KEY("endpoint","external_project");--> statement-breakpoint

ALTER TABLE "destinations" RENAME COLUMN "trouble" TO "backoff";--> statement-breakpoint
UPDATE "destinations" SET "backoff" = "backoff" - 'doubts' || jsonb_build_object('uncertainSends', "backoff" -> 'doubts') WHERE "backoff" IS NOT NULL;--> statement-breakpoint
ALTER TABLE "export_approvals" RENAME COLUMN "void_through_block" TO "cleared_blocks";--> statement-breakpoint

-- The host used to know this path by the exporter's id.
ALTER TABLE "exporters" ADD COLUMN "hints" jsonb DEFAULT '{}'::jsonb NOT NULL, ADD COLUMN "can_read_back" boolean;--> statement-breakpoint
UPDATE "exporters" SET "hints" = '{"apiPath": "/api/public"}' WHERE "id" = 'langfuse';--> statement-breakpoint

ALTER TABLE "export_parcels" RENAME TO "export_outbox";--> statement-breakpoint
ALTER SEQUENCE "export_parcels_id_seq" RENAME TO "export_outbox_id_seq";--> statement-breakpoint
ALTER TABLE "export_outbox" RENAME CONSTRAINT "export_parcels_pkey" TO "export_outbox_pkey";--> statement-breakpoint
ALTER INDEX "parcels_by_block" RENAME TO "outbox_by_block";--> statement-breakpoint
ALTER INDEX "due_parcels" RENAME TO "outbox_due";--> statement-breakpoint
ALTER INDEX "latest_parcels" RENAME TO "outbox_latest";--> statement-breakpoint
-- These entries were left by a clear, and their blocks are gone for good.
DELETE FROM "export_outbox" WHERE "generation" IS NULL;--> statement-breakpoint
ALTER TABLE "export_outbox" ALTER COLUMN "generation" SET NOT NULL, ADD COLUMN "is_withdrawn" boolean DEFAULT false NOT NULL, ADD COLUMN "is_cleared" boolean DEFAULT false NOT NULL;--> statement-breakpoint
UPDATE "export_outbox" SET "is_withdrawn" = true WHERE "state" = 'sending' AND "returns_to" IS NULL;--> statement-breakpoint
ALTER TABLE "export_outbox" DROP COLUMN "returns_to";--> statement-breakpoint
UPDATE "export_outbox" SET "is_cleared" = true WHERE "state" IN ('sending', 'unconfirmed', 'accepted') AND ("code" = 'cleared' OR EXISTS (
	SELECT FROM "export_approvals" AS "approval" JOIN "destinations" ON "destinations"."id" = "destination_id", "usage_blocks"
	WHERE "destinations"."target_id" = "export_outbox"."target_id" AND "approval"."project_id" = "export_outbox"."project_id"
		AND "usage_blocks"."generation" = "export_outbox"."generation" AND "usage_blocks"."id" = "block"
		AND "block" <= ("cleared_blocks" ->> "device_id"::text)::bigint
));--> statement-breakpoint
UPDATE "export_outbox" SET "code" = 'read_back' WHERE "state" = 'confirmed';--> statement-breakpoint
UPDATE "export_outbox" SET "state" = 'missing', "code" = 'not_found' WHERE "state" = 'accepted' AND "reads" >= 7 AND "code" <> 'mismatch';--> statement-breakpoint

-- Seeds the decision record with the present terms, so that restoring an older backup cannot widen them. Each id comes
-- from the entry's content, so a backup that has the same terms gets the same entry, and that one is not replayed.
INSERT INTO "decisions" ("id", "at", "kind", "subject", "details")
SELECT left(encode(sha256(convert_to("kind" || "subject" || "details"::text, 'UTF8')), 'hex'), 32)::uuid, now(), "kind", "subject", "details" FROM (
	SELECT 1 AS "step", 'exports_listed' AS "kind", '' AS "subject", jsonb_build_object(
		'targets', (SELECT coalesce(jsonb_object_agg("id", "target_id"), '{}') FROM "destinations"),
		'lastTarget', (SELECT coalesce(max("target_id"), 0) FROM "export_addresses"),
		'exporters', (SELECT coalesce(jsonb_agg("id" ORDER BY "id"), '[]') FROM "exporters")
	) AS "details" WHERE EXISTS (SELECT FROM "exporters")
	UNION ALL SELECT 2, 'exporter_changed', "id", jsonb_build_object('digest', "digest") FROM "exporters"
	UNION ALL SELECT 3, 'sidecar_key_replaced', "public_key", '{}' FROM "sidecar"
	UNION ALL SELECT 4, 'destination_credentials_saved', "id"::text, jsonb_build_object('revision', "revision") FROM "destinations"
	UNION ALL SELECT 5, 'destination_names_changed', "id"::text, '{"sendNames": false}' FROM "destinations" WHERE NOT "send_names"
	UNION ALL SELECT 6, 'destination_projects_withdrawn', "destinations"."id"::text, jsonb_build_object('projectIds', jsonb_agg("projects"."id" ORDER BY "projects"."id"))
		FROM "destinations", "projects"
		WHERE NOT EXISTS (SELECT FROM "export_approvals" WHERE "destination_id" = "destinations"."id" AND "project_id" = "projects"."id")
		GROUP BY "destinations"."id"
	UNION ALL SELECT 7, 'destination_projects_approved', "destination_id"::text, jsonb_build_object(
		'projectIds', jsonb_agg("project_id" ORDER BY "project_id"), 'since', to_char("since" AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')
	) FROM "export_approvals" WHERE "since" IS NOT NULL GROUP BY "destination_id", "since"
	UNION SELECT 8, 'project_cleared_on_laptop', "project_id"::text, jsonb_build_object('blocks', "cleared_blocks")
		FROM "export_approvals" WHERE "cleared_blocks" <> '{}'
) AS "seeds" ORDER BY "step", "subject";
