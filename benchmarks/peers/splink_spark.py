"""The model of splink_dedupe.py on Spark: `python splink_spark.py HR CRM OUT MASTER`."""

import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from pyspark.sql import SparkSession
from pyspark.sql.functions import lit, monotonically_increasing_id
from splink import Linker, SparkAPI
from splink.backends.spark import similarity_jar_location
from splink_dedupe import clustered, settings

PEOPLE = """
SELECT _key_in AS unique_id, _source = 'hr' AS is_hr,
    trim(TRAILING '.' FROM lower(coalesce(given_name, first))) AS given,
    lower(coalesce(family_name, last)) AS family,
    coalesce(to_date(birth_date), to_date(born, 'dd.MM.yyyy')) AS born,
    nullif(regexp_replace(phone, '[^0-9]', ''), '0000000000') AS phone,
    lower(email) AS email, lower(street) AS street, lower(city) AS city
FROM given
"""
# Splink's guide asks for about five tasks a core.
TASKS = str(5 * (os.cpu_count() or 1))


def main(hr: str, crm: str, output: str, master: str) -> None:
    options = {
        "spark.jars": similarity_jar_location(),
        "spark.driver.memory": "4g",
        "spark.executor.memory": "6g",
        "spark.default.parallelism": TASKS,
        "spark.sql.shuffle.partitions": TASKS,
        "spark.ui.enabled": "false",
    }
    with (
        TemporaryDirectory() as folder,
        SparkSession.builder.master(master).config(map=options).getOrCreate() as spark,
    ):
        spark.sparkContext.setCheckpointDir(f"{folder}/checkpoints")
        left, right = (
            spark.read.csv(file, header=True).withColumn("_source", lit(name))
            for name, file in (("hr", hr), ("crm", crm))
        )
        given = left.unionByName(right, allowMissingColumns=True).withColumn(
            "_key_in", monotonically_increasing_id()
        )
        (given := given.checkpoint()).createOrReplaceTempView("given")
        people = SparkAPI(spark_session=spark).register(spark.sql(PEOPLE).checkpoint())
        linker = Linker(
            people, settings("jaro_winkler", "abs(datediff(born_l, born_r))"), log_level="WARNING"
        )
        groups = (
            clustered(linker)
            .as_spark_dataframe()
            .selectExpr("unique_id AS _key_in", "cluster_id AS _key_out")
        )
        given.join(groups, "_key_in").repartition(1).write.csv(f"{folder}/out", header=True)
        shutil.move(next(Path(folder, "out").glob("part-*.csv")), output)


if __name__ == "__main__":
    main(*sys.argv[1:])
