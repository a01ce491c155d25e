ALTER TABLE "comments" ADD COLUMN "verdict_on" integer;
