"""What to record: combinations, links and the number of runs."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from pqbudget.data.toml_file import read_toml

KeyExchange = Literal["X25519", "X25519MLKEM768", "ML-KEM-512", "ML-KEM-768"]
Signature = Literal["ECDSA-P-256", "ML-DSA-44", "ML-DSA-65", "Falcon-512"]
Key = Literal[Signature, "ML-KEM-512", "ML-KEM-768"]
# It becomes part of a file's name.
LinkName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9-]*$")]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Combination(Strict):
    kex: KeyExchange
    auth: Key
    ca: Signature
    client_auth: Key | None = None

    @model_validator(mode="after")
    def _authenticates_one_way(self) -> Self:
        if self.client_auth and ("KEM" in self.client_auth) != ("KEM" in self.auth):
            raise ValueError("auth and client_auth must both be KEMs, or both signature schemes")
        return self

    @property
    def protocol(self) -> str:
        return "kemtls" if "KEM" in self.auth else "tls13"

    @property
    def labels(self) -> dict[str, str]:
        return {"protocol": self.protocol, **self.model_dump(exclude_none=True)}

    @property
    def stem(self) -> str:
        return "_".join(self.labels.values())

    @property
    def openssl_can_serve(self) -> bool:
        return self.protocol == "tls13" and "Falcon-512" not in self.labels.values()


class Link(Strict):
    rtt_ms: float = Field(gt=0, le=20_000)
    down_kbps: float = Field(gt=0)
    up_kbps: float = Field(gt=0)


class Matrix(Strict):
    name: str = Field(min_length=1)
    runs: int = Field(ge=1)
    combinations: list[Combination] = Field(min_length=1)
    links: dict[LinkName, Link] = Field(min_length=1)

    @model_validator(mode="after")
    def _lists_each_once(self) -> Self:
        if len(set(self.combinations)) < len(self.combinations):
            raise ValueError("a combination is listed twice")
        return self


def load_matrix(path: Path) -> Matrix:
    file = read_toml(path, "a matrix")
    try:
        return Matrix.model_validate(file.data)
    except ValidationError as error:
        first = error.errors()[0]
        key = next((part for part in reversed(first["loc"]) if isinstance(part, str)), "matrix")
        problem = f"{key}: {first['msg'].removeprefix('Value error, ')}"
        raise file.error(problem, "Compare it with firmware/matrix.toml.", *first["loc"]) from None
