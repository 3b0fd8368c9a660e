"""Link and deduplicate the workload's hr and crm with Splink: `python splink_dedupe.py HR CRM OUT`.

The model is written for these two files. It knows their columns, date formats and placeholder, that hr has no
duplicates, and that relatives share a family name, a phone and an address, which it therefore weighs as one.
"""

import sys

import duckdb
import splink.comparison_level_library as cll
import splink.comparison_library as cl
from splink import DuckDBAPI, Linker, SettingsCreator, block_on
from splink.internals.splink_dataframe import SplinkDataFrame

PEOPLE = """
CREATE TABLE people AS
SELECT _key_in AS unique_id, _source = 'hr' AS is_hr, rtrim(lower(coalesce(given_name, first)), '.') AS given,
    lower(coalesce(family_name, last)) AS family,
    coalesce(birth_date::DATE, strptime(born, '%d.%m.%Y')::DATE) AS born,
    nullif(regexp_replace(phone, '[^0-9]', '', 'g'), '0000000000') AS phone,
    lower(email) AS email, lower(street) AS street, lower(city) AS city
FROM given
"""
SWAPPED = "given_l = family_r AND family_l = given_r"
BLOCKS = [
    ["phone"],
    ["email"],
    ["family", "born"],
    ["given", "born"],
    ["street", "city"],
    ["given", "family"],
]
THRESHOLD = 0.9


def levels(name: str, missing: str, *conditions: object) -> cl.CustomComparison:
    own = [cll.CustomLevel(one) if isinstance(one, str) else one for one in conditions]
    null = cll.CustomLevel(missing).configure(is_null_level=True)
    return cl.CustomComparison([null, *own, cll.ElseLevel()], output_column_name=name)


def exact(column: str) -> cll.ExactMatchLevel:
    return cll.ExactMatchLevel(column, term_frequency_adjustments=True)


def settings(
    jaro_winkler: str = "jaro_winkler_similarity", days: str = "abs(born_l - born_r)"
) -> SettingsCreator:
    """The arguments are in the back end's SQL."""

    def close(column: str) -> str:
        return f"({column}_l = {column}_r OR {jaro_winkler}({column}_l, {column}_r) >= 0.88 OR {SWAPPED})"

    initial = "least(length(given_l), length(given_r)) = 1 AND left(given_l, 1) = left(given_r, 1)"
    near = f"{days} <= 11 OR {days} BETWEEN 355 AND 375"
    home = f"(phone_l = phone_r OR {jaro_winkler}(street_l, street_r) >= 0.95)"
    household = [home, f"{close('family')} AND city_l = city_r", exact("family"), close("family")]
    return SettingsCreator(
        link_type="dedupe_only",
        blocking_rules_to_generate_predictions=[
            " AND ".join([*(f"l.{column} = r.{column}" for column in columns), "NOT (l.is_hr AND r.is_hr)"])
            for columns in BLOCKS
        ],
        comparisons=[
            levels("given", "given_l IS NULL OR given_r IS NULL", exact("given"), close("given"), initial),
            levels("born", "born_l IS NULL OR born_r IS NULL", "born_l = born_r", near),
            cl.ExactMatch("email"),
            levels("household", "family_l IS NULL OR family_r IS NULL", *household),
        ],
        retain_matching_columns=False,
        max_iterations=10,
    )


def clustered(linker: Linker) -> SplinkDataFrame:
    linker.training.estimate_probability_two_random_records_match([block_on("given", "family", "born")], 0.5)
    linker.training.estimate_u_using_random_sampling(max_pairs=5e6, seed=1)
    for rule in (block_on("email"), block_on("given", "family"), block_on("given", "born")):
        linker.training.estimate_parameters_using_expectation_maximisation(rule)
    pairs = linker.inference.predict(threshold_match_probability=THRESHOLD)
    return linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, THRESHOLD)


def main(hr: str, crm: str, output: str) -> None:
    database = duckdb.connect()
    database.execute(
        """CREATE TABLE given AS SELECT *, row_number() OVER () AS _key_in FROM (
            SELECT *, 'hr' AS _source FROM read_csv($hr, all_varchar = true)
            UNION ALL BY NAME SELECT *, 'crm' AS _source FROM read_csv($crm, all_varchar = true))""",
        {"hr": hr, "crm": crm},
    )
    database.execute(PEOPLE)
    linker = Linker(DuckDBAPI(database).register("people"), settings(), log_level="WARNING")
    clusters = clustered(linker)
    database.sql(
        f"""SELECT given.*, cluster_id AS _key_out
        FROM given JOIN {clusters.physical_name} ON unique_id = _key_in"""
    ).write_csv(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
