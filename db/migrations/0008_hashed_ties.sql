ALTER TABLE "usage_ties" ALTER COLUMN "tie" SET DATA TYPE bigint USING hashtextextended("tie", 0);
