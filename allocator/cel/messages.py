"""The protobuf messages that the CEL checker takes and gives, for which its package ships no classes.

Only the fields that are read are declared, under their numbers in cel/expr/checked.proto and cel/expr/syntax.proto.
Nested expressions and types are left as bytes, since they can go deeper than protobuf parses in one call.
"""

from functools import cache
from typing import Any

from google.protobuf import message_factory, struct_pb2
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool

Message = Any  # The classes are made at run time.

DEVICE = "kubernetes.DRADevice"
_STRUCT = struct_pb2.Struct.DESCRIPTOR
_DEVICE_FIELDS = (
    "string driver = 1; bool allowMultipleAllocations = 2;"
    f".{_STRUCT.full_name} attributes = 3; .{_STRUCT.full_name} capacity = 4"
)
_SYNTAX = {
    "Packed": "CheckedExpr value = 2",  # A google.protobuf.Any.
    "CheckedExpr": "repeated TypeEntry type_map = 3; bytes expr = 4; SourceInfo source_info = 5",
    "TypeEntry": "int64 key = 1; bytes value = 2",
    "SourceInfo": "repeated Position positions = 4",
    "Position": "int64 key = 1; int32 value = 2",
    "Expr": """int64 id = 2; Constant constant = 3; Ident ident = 4; Select select = 5; Call call = 6;
        CreateList list = 7; CreateStruct struct = 8; Comprehension comprehension = 9""",
    "Constant": "bool bool = 2; int64 int = 3; uint64 uint = 4; double double = 5; string string = 6; bytes bytes = 7",
    "Ident": "string name = 1",
    "Select": "bytes operand = 1; string field = 2; bool test_only = 3",
    "Call": "repeated bytes target = 1; string function = 2; repeated bytes args = 3",
    "CreateList": "repeated bytes elements = 1; repeated int32 optional_indices = 2",
    "CreateStruct": "string message_name = 1; repeated Entry entries = 2",
    "Entry": "bytes map_key = 3; bytes value = 4; bool optional_entry = 5",
    "Comprehension": """string iter_var = 1; bytes iter_range = 2; string accu_var = 3; bytes accu_init = 4;
        bytes loop_condition = 5; bytes loop_step = 6; bytes result = 7; string iter_var2 = 8""",
    "Type": """int32 null = 2; int32 primitive = 3; int32 well_known = 5; ListType list = 6; MapType map = 7;
        string message = 9; bytes type = 11; AbstractType abstract = 14""",
    "ListType": "bytes element = 1",
    "MapType": "bytes key = 1; bytes value = 2",
    "AbstractType": "string name = 1; repeated bytes parameters = 2",
}


def _field(declaration: str) -> FieldDescriptorProto:
    *label, kind, name, _, number = declaration.split()
    field = FieldDescriptorProto(name=name, number=int(number))
    field.label = FieldDescriptorProto.LABEL_REPEATED if label else FieldDescriptorProto.LABEL_OPTIONAL
    if kind.islower():
        field.type = FieldDescriptorProto.Type.Value(f"TYPE_{kind.upper()}")
    else:
        field.type, field.type_name = FieldDescriptorProto.TYPE_MESSAGE, kind
    return field


def _file(package: str, messages: dict[str, str], *imports: str) -> FileDescriptorProto:
    file = FileDescriptorProto(name=f"{package}.proto", package=package, dependency=imports)
    for name, fields in messages.items():
        file.message_type.add(name=name, field=map(_field, fields.split(";")))
    return file


POOL = DescriptorPool()
POOL.AddSerializedFile(_STRUCT.file.serialized_pb)
POOL.Add(_file("kubernetes", {"DRADevice": _DEVICE_FIELDS}, _STRUCT.file.name))
POOL.Add(_file("syntax", _SYNTAX))


@cache
def _class(name: str) -> Message:
    return message_factory.GetMessageClass(POOL.FindMessageTypeByName(f"syntax.{name}"))


def parse(name: str, data: bytes) -> Message:
    return _class(name).FromString(data)
